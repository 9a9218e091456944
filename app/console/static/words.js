// The shared scripts' texts and formats, in the page's language. The texts are in messages.html.

const texts = document.getElementById("toast").dataset;

export const locale = document.documentElement.lang === "de" ? "de-DE" : "en-GB";

export const say = (name, values = {}) => texts[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);
