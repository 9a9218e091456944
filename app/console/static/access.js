// The pages for access: a new token is shown once, and a password is asked for in a dialog or typed twice.

import { call, goTo } from "./console.js";

const byId = (id) => document.getElementById(id);

byId("new-token")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const fields = new FormData(event.target);
  const token = await call("POST", "/api/v1/tokens", { name: fields.get("name"), scopes: fields.getAll("scopes") });
  if (!token) return;
  byId("secret").textContent = token.secret;
  byId("issued").showModal();
  getSelection().selectAllChildren(byId("secret"));
});
byId("issued")?.addEventListener("close", () => goTo());

for (const button of document.querySelectorAll("[data-password-of]")) {
  button.addEventListener("click", () => {
    const form = byId("resetting").querySelector("form");
    form.reset();
    form.dataset.api = `/api/v1/users/${button.dataset.passwordOf}/password`;
    byId("whose").textContent = button.dataset.name;
    byId("resetting").showModal();
  });
}
byId("leave-it")?.addEventListener("click", () => byId("resetting").close());

const repeated = byId("repeated");
repeated?.form.addEventListener("input", () => {
  repeated.setCustomValidity(repeated.value === repeated.form.elements.password.value ? "" : repeated.dataset.differs);
});
