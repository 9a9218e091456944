// Single keys for whatever has `data-key`, and a first look at the evidence.

export const isTyping = ({ target }) => target.matches("input:not([type=radio]), select, textarea");
export const isPlainKey = (event) => !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);

document.addEventListener("keydown", (event) => {
  if (isTyping(event) || !isPlainKey(event)) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]:not([hidden])`);
  if (!control) return;
  event.preventDefault(); // or the key would be typed into a field that the control opens
  control.click();
});

const evidence = document.querySelector("#original .evidence.total") ?? document.querySelector("#original .evidence");
if (evidence?.getBoundingClientRect().bottom > innerHeight) evidence.scrollIntoView({ block: "center" });
