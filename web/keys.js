// The keyboard. A key only ever goes to a button: Enter presses it, so no single slip accepts a spec.

const MOVES = { h: [-1, 0], l: [1, 0], k: [0, -1], j: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const TARGETS = { a: '[data-key=accept]', r: '[data-key=reason]', g: '[data-key=answer]', d: '[data-key=dispatch]', s: '[data-key=run]', '/': '#find' };
const clamp = (place, list) => list[Math.max(0, Math.min(place, list.length - 1))];

function move([across, down]) {
  const columns = [...document.querySelectorAll('.waiting, .column')].map((column) => [...column.querySelectorAll('.row, .card')]).filter((cards) => cards.length);
  const place = columns.findIndex((cards) => cards.includes(document.activeElement));
  const card = place < 0 ? columns[0]?.[0] : clamp(columns[place].indexOf(document.activeElement) + down, clamp(place + across, columns));
  card?.focus();
  return card;
}

/** Whether the key did something. */
function press(key) {
  const button = { t: '#theme', '?': '#ask' }[key] ?? (/^[1-5]$/.test(key) && `nav a:nth-child(${key})`);
  if (key in MOVES) return move(MOVES[key]);
  if (key === 'Escape') location.hash = '#/';
  else if (key === 'p') location.hash = '#/plan';
  else if (key in TARGETS) document.querySelector(TARGETS[key])?.focus();
  else if (button) document.querySelector(button).click();
  else return false;
  return true;
}

export function listenToKeys() {
  // If a live update takes a field away, the rest of the sentence must not be taken for these keys.
  let typingIn = null;
  addEventListener('pointerdown', () => { typingIn = null; });
  addEventListener('keydown', (event) => {
    if (event.target === document.body && typingIn?.isConnected === false && event.key !== 'Escape') return;
    typingIn = event.target.matches('textarea') && event.key !== 'Enter' ? event.target : null;
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog[open]')) return;
    if (!event.target.matches('input, textarea')) {
      if (press(event.key)) event.preventDefault();
    } else if (event.key === 'Escape') {
      event.target.blur();
    } else if (event.target.id === 'find' && ['Enter', 'ArrowDown'].includes(event.key)) {
      event.preventDefault();
      move([0, 0]);
    }
  });
}
