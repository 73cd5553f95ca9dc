// Builds elements. A string is always a text node: nothing here parses markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element[name] = value;
    else if (name === 'style') Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  for (const child of children.flat(3)) if (child !== false && child != null && child !== '') element.append(child);
  return element;
}

/** `h('p.note', {title}, ...children)`; the attributes may be left out. */
export function h(selector, ...rest) {
  const [name, ...classes] = selector.split('.');
  const element = document.createElement(name || 'div');
  element.classList.add(...classes);
  return fill(element, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

export const svg = (name, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', name), attributes, children);

export const specLink = (id) => `#/spec/${encodeURIComponent(id)}`;
export const status = (tone, words) => h(`span.status.${tone}`, words);
export const count = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
export const empty = (title, ...words) => h('.empty', h('h2', title), h('p', words));
export const dollars = (amount) => (amount == null ? 'unknown' : `$${amount.toFixed(2)}`);

/** Text in which `backticks` mark code. */
export const ticked = (text) => text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? h('code', part) : part));

export function duration(seconds) {
  if (seconds == null) return 'unknown';
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([size]) => seconds >= 2 * size) ?? [1, 's'];
  return `${(seconds / size).toFixed(seconds < 10 ? 1 : 0)} ${unit}`;
}

/** The server's pieces of markdown, nested no deeper than a page can show. */
export function prose(pieces) {
  const open = [h('.prose')];
  for (const piece of pieces) {
    const parent = open[Math.min(open.length, 40) - 1];
    if (piece === 'close') open.pop();
    else if ('text' in piece) parent.append(piece.text);
    else open.push(parent.appendChild(piece.link ? h('a', { href: piece.link, rel: 'noreferrer', target: '_blank' }) : h(piece.open)));
  }
  return open[0];
}
