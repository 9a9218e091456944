// Single keys for whatever has `data-key`, undo of the last decision, and a first look at the evidence.

import { call, goTo } from "./console.js";

export const isTyping = ({ target }) => target.matches("input:not([type=radio]), select, textarea");
export const isPlainKey = (event) => !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);

document.addEventListener("keydown", (event) => {
  if (isTyping(event) || !isPlainKey(event)) return;
  document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]:not([hidden])`)?.click();
});

const undo = document.querySelector("[data-undo]");
if (undo && sessionStorage.decided) {
  undo.hidden = false;
  undo.addEventListener("click", async () => {
    const review = sessionStorage.decided;
    if (!review || !(await call("POST", `/api/v1/reviews/${review}/undo`))) return;
    sessionStorage.removeItem("decided");
    goTo(`/reviews/${review}`, undo.dataset.undo);
  });
}

const evidence = document.querySelector(".evidence.total") ?? document.querySelector(".evidence");
if (evidence?.getBoundingClientRect().bottom > innerHeight) evidence.scrollIntoView({ block: "center" });
