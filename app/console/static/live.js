// An element with an id and data-live="SECONDS" is drawn afresh that often, unless someone is using it.

import { showLocalTimes } from "./console.js";

const isInUse = (part) =>
  part.contains(document.activeElement) || (!getSelection().isCollapsed && getSelection().containsNode(part, true));

async function refresh(parts) {
  const answer = await fetch(location.href, { redirect: "error" });
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (!fresh || isInUse(part)) continue;
    showLocalTimes(fresh);
    if (!fresh.isEqualNode(part)) part.replaceWith(fresh);
  }
}

for (let parts; (parts = document.querySelectorAll("[data-live]")).length; ) {
  await new Promise((resolve) => setTimeout(resolve, parts[0].dataset.live * 1000));
  if (!document.hidden) await refresh(parts).catch(() => {}); // the next turn tries again
}
