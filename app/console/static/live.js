// An element with an id and data-live="SECONDS" is brought up to date that often. Only what differs is
// touched, so the focus, a selection, typed text and the scroll position stay.

import { showLocalTimes } from "./console.js";

const SET_IN_THE_BROWSER = ["open", "aria-busy", "tabindex"];

/** What makes two nodes the same one. A row goes by its first link, so the focus never moves to another job. */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const link = node.matches("tr, li") ? node.querySelector("a") : node;
  return `${node.nodeName} ${node.id || link?.getAttribute("href") || node.dataset.api || node.getAttribute("class")}`;
}

/** The next of its kind, from `shown` on. Text is not searched for: any blank between two rows would do. */
function counterpart(fresh, shown) {
  while (shown && identity(shown) !== identity(fresh)) shown = fresh instanceof Element && shown.nextSibling;
  return shown;
}

function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element)) return void (shown.nodeValue = fresh.nodeValue);
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (SET_IN_THE_BROWSER.includes(name)) continue;
    fresh.hasAttribute(name) ? shown.setAttribute(name, fresh.getAttribute(name)) : shown.removeAttribute(name);
  }
  const left = new Set(shown.childNodes);
  let next = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    const same = counterpart(child, next);
    if (!same) {
      shown.insertBefore(child, next);
      continue;
    }
    update(same, child);
    left.delete(same);
    next = same.nextSibling;
  }
  for (const gone of left) gone.remove();
}

/** For a focused element that has gone: to the link that it was, if that only moved, or else to the part. */
function refocus(part, lost) {
  const moved = [...part.querySelectorAll("a")].find((link) => link.href === lost.href);
  if (!moved && !part.hasAttribute("tabindex")) part.tabIndex = -1;
  (moved ?? part).focus({ preventScroll: true });
}

async function refresh(parts) {
  // Nobody asked for this request, so it must not keep the session alive.
  const answer = await fetch(location.href, { redirect: "manual", headers: { "X-Background": "1" } });
  if (answer.type === "opaqueredirect") return location.reload(); // signed out, so leave nothing on the screen
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  showLocalTimes(page);
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    const focused = document.activeElement;
    if (fresh) update(part, fresh);
    if (!focused.isConnected) refocus(part, focused);
  }
}

for (let parts; (parts = document.querySelectorAll("[data-live]")).length; ) {
  await new Promise((resolve) => setTimeout(resolve, parts[0].dataset.live * 1000));
  if (!document.hidden) await refresh(parts).catch(() => {}); // the next turn tries again
}
