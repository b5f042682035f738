// Keeps a live page up to date. It fetches the page again and changes only the nodes that differ, so that the keyboard focus,
// scroll positions, selected text and what was typed all stay.
"use strict";

// An old and a new node with the same key are the same thing at two moments. Siblings that share a key are paired in order.
function keyOf(node) {
  const identity = ["id", "data-key", "aria-label", "href"].map(name => node.getAttribute?.(name)).find(value => value);
  return `${node.nodeName} ${identity ?? node.classList?.[0] ?? ""}`;
}

function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }

  // Whether a <details> is open is the visitor's choice.
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }

  const unpaired = new Map();
  for (const child of [...node.childNodes].reverse()) {
    const key = keyOf(child);
    (unpaired.get(key) ?? unpaired.set(key, []).get(key)).push(child);
  }

  const pairs = [...fresh.childNodes].map(child => [unpaired.get(keyOf(child))?.pop(), child]);
  for (const gone of [...unpaired.values()].flat()) gone.remove();
  let next = node.firstChild;
  for (const [old, child] of pairs) {
    if (old) update(old, child);
    if (old && old === next) next = next.nextSibling;
    else node.insertBefore(old ?? child, next);
  }
}

async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(30000) });
    if (response.status === 401) return location.reload();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!page.querySelector("main")) throw new Error("A proxy has answered in place of the server.");

    // A row that moves, as a job does when it ends, loses the focus.
    const focused = document.activeElement;
    update(document.body, page.body);
    if (document.activeElement !== focused) focused.focus({ preventScroll: true });
    document.title = page.title;
  } catch {
    document.getElementById("unreachable").hidden = false;
  }
}

(function schedule() {
  setTimeout(async () => {
    if (!document.hidden) await refresh();
    if (document.querySelector("a.live.on")) schedule();
  }, 2000);
})();
