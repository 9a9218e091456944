// The pages for access. A token and recovery codes are shown once, a password is asked for in a dialog or
// typed twice, and an authenticator app is paired.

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

const SECOND_FACTOR = "/api/v1/account/second-factor";

/** Send a form's fields to its button's address, once at a time, and pass on the answer. */
function onAnswer(form, use) {
  form?.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    const answer = await call("POST", SECOND_FACTOR + event.submitter.value, Object.fromEntries(new FormData(form)));
    form.ariaBusy = "false";
    if (answer) use(answer, event.submitter);
    else form.querySelector("input:not([hidden])").select();
  });
}

function showOffer({ key, qr_code }) {
  byId("qr-code").innerHTML = qr_code; // an image with a data: address would need a wider security policy
  byId("key").textContent = key.match(/.{4}/g).join(" ");
  byId("proving").hidden = true;
  byId("pairing").hidden = false;
  byId("pairing").elements.code.focus();
}

function showRecoveryCodes({ recovery_codes }) {
  byId("codes").textContent = recovery_codes.join("\n");
  byId("recovery").showModal();
}

onAnswer(byId("proving"), (answer, button) => {
  if (answer.key) showOffer(answer);
  else if (answer.recovery_codes) showRecoveryCodes(answer);
  else goTo(null, button.dataset.done);
});
onAnswer(byId("pairing"), showRecoveryCodes);
byId("recovery")?.addEventListener("close", ({ target }) => goTo(target.dataset.then));
