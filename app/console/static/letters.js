// Drafting letters, choosing which to release, and the fields that depend on a choice.

import { call, goTo, toast } from "./console.js";

// <form data-draft="URL" data-then="URL" data-none="message"> leads to the drafts, and takes along what was stopped.
document.addEventListener("submit", async ({ target: form }) => {
  if (!form.dataset.draft || form.ariaBusy === "true") return;
  const { debt_ids, ...wanted } = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  form.ariaBusy = "true";
  const drafted = await call("POST", form.dataset.draft, { ...wanted, ...(debt_ids && { debt_ids: [debt_ids] }) }, {}, form);
  form.ariaBusy = "false";
  if (!drafted) return;
  if (!drafted.items.length && !drafted.stopped.length) return form.closest(".draft") ? goTo(null, form.dataset.none) : toast(form.dataset.none);
  sessionStorage.setItem("stopped", JSON.stringify(drafted.stopped));
  goTo(form.dataset.then);
});

const stopped = document.getElementById("stopped");
if (stopped) {
  for (const { client, creditor_name, detail } of JSON.parse(sessionStorage.stopped ?? "[]")) {
    const item = stopped.querySelector("ul").appendChild(document.createElement("li"));
    item.textContent = `${creditor_name} (${client}): ${detail}`;
    stopped.hidden = false;
  }
  sessionStorage.removeItem("stopped");
}

const ticked = document.querySelector("[data-ticked]");
function countTicked() {
  const count = document.querySelectorAll("input[form=release]:checked").length;
  ticked.textContent = `(${count})`;
  ticked.parentElement.disabled = !count;
}
if (ticked) {
  document.addEventListener("change", countTicked);
  countTicked();
}

// A label with data-unless="a b" is put away while its form's data-chooses field has one of those values,
// so that nothing can be typed that would not count.
for (const choice of document.querySelectorAll("[data-chooses]")) {
  const showItsFields = () => {
    for (const label of choice.form.querySelectorAll("[data-unless]")) {
      label.hidden = label.control.disabled = label.dataset.unless.split(" ").includes(choice.value);
    }
  };
  choice.addEventListener("change", showItsFields);
  showItsFields();
}
