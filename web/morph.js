// Brings the page in line with a new drawing, and touches only what differs. So focus, a selection, an open fold and a
// half-typed word all outlast a live update.

/** The handlers that the page's elements may have. */
const HANDLERS = /** @type {const} */ (['onclick', 'oninput', 'onkeydown', 'ontoggle']);

/**
 * Names each node by its `data-key`, else by its kind and its place among those of that kind.
 * @param {Node[]} nodes
 * @returns {Map<string, Node>}
 */
function byName(nodes) {
  const named = new Map();
  const counts = new Map();
  for (const node of nodes) {
    const kind = `${node.nodeName} ${node instanceof HTMLElement ? (node.dataset.key ?? node.classList[0]) : ''}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    named.set(`${kind} ${counts.get(kind)}`, node);
  }
  return named;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // A fold is the person's to open and close.
    if (name === 'open' || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    // The page's policy forbids setting the attribute itself.
    else if (name === 'style' && old instanceof HTMLElement) old.style.cssText = value;
    else old.setAttribute(name, value);
  }
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(old, fresh);
  for (const handler of HANDLERS) Reflect.set(old, handler, Reflect.get(fresh, handler));
  if (old instanceof HTMLTextAreaElement && fresh instanceof HTMLTextAreaElement && old.value !== fresh.value) {
    old.value = fresh.value;
  }
  morph(old, [...fresh.childNodes]);
}

/**
 * Makes an element's children look like these, and keeps each that it has already.
 * @param {Element} parent
 * @param {Node[]} children
 */
export function morph(parent, children) {
  const present = byName([...parent.childNodes]);
  const wanted = byName(children);
  for (const [name, node] of present) if (!wanted.has(name)) parent.removeChild(node);
  let place = parent.firstChild;
  for (const [name, fresh] of wanted) {
    const old = present.get(name);
    if (old) update(old, fresh);
    if (place && old === place) place = place.nextSibling;
    else parent.insertBefore(old ?? fresh, place);
  }
}
