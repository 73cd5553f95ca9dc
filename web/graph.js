// What waits for what: each chain on rows of its own, read from left to right.

import { call } from './api.js';
import { card } from './board.js';
import { empty, h, svg } from './dom.js';

const [WIDTH, HEIGHT, ACROSS, DOWN] = [236, 92, 316, 116];

function place(cards) {
  const nodes = new Map(cards.map((spec) => [spec.id, { spec, next: [] }]));
  for (const node of nodes.values()) {
    node.earlier = node.spec.depends_on.map((id) => nodes.get(id)).filter(Boolean);
    node.earlier.forEach((other) => other.next.push(node));
  }
  // A depth is set before it is known, so that a cycle ends.
  const depth = (node) => node.depth ?? ((node.depth = 0), (node.depth = Math.max(-1, ...node.earlier.map(depth)) + 1));
  let top = 0;
  for (const start of nodes.values()) {
    if (start.row !== undefined) continue;
    const [chain, filled] = [new Set([start]), []];
    for (const node of chain) [...node.earlier, ...node.next].forEach((other) => chain.add(other));
    for (const node of [...chain].sort((left, right) => depth(left) - depth(right))) {
      node.row = Math.max(filled[depth(node)] ?? top, Math.min(...node.earlier.map((other) => other.row ?? top), node.earlier.length ? Infinity : top));
      filled[node.depth] = node.row + 1;
    }
    top = Math.max(...filled.filter(Boolean));
  }
  return [...nodes.values()];
}

function edge(from, to) {
  const [x, y, endX, endY] = [from.depth * ACROSS + WIDTH, from.row * DOWN + HEIGHT / 2, to.depth * ACROSS - 3, to.row * DOWN + HEIGHT / 2];
  const bend = (startX, startY, toX, toY) => `C${startX + 36} ${startY} ${toX - 42} ${toY} ${toX} ${toY}`;
  // An edge that passes a column keeps to the gap between two rows, so that no card hides it.
  const [lane, laneStart, laneEnd] = [Math.min(from.row, to.row) * DOWN + (HEIGHT + DOWN) / 2, x + ACROSS - WIDTH, endX - ACROSS + WIDTH];
  const way = to.depth - from.depth > 1 ? `${bend(x, y, laneStart, lane)}H${laneEnd}${bend(laneEnd, lane, endX, endY)}` : bend(x, y, endX, endY);
  const d = `M${x} ${y}${way}m-6 -5l6 5l-6 5`;
  return svg('path', { d, class: from.spec.state === 'archive' ? 'met' : null });
}

export const graph = {
  load: () => call('/graph'),
  draw({ cards, total }) {
    if (!total) return empty('No spec waits for another', 'Chain them with ', h('code', 'loop-factory new TITLE --after ID'));
    const nodes = place(cards);
    const [width, height] = [Math.max(...nodes.map((node) => node.depth)) * ACROSS + WIDTH, Math.max(...nodes.map((node) => node.row)) * DOWN + DOWN];
    const at = (node) => h('.node', { style: { left: `${node.depth * ACROSS}px`, top: `${node.row * DOWN}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` } }, card(node.spec, []));
    return h('.page',
      h('.lead', h('h1', 'What waits for what'), total > cards.length && h('span.aside', `The first ${cards.length} of ${total}`)),
      h('.graph', h('div', svg('svg', { width, height, 'aria-hidden': 'true' }, nodes.map((node) => node.earlier.map((other) => edge(other, node)))), nodes.map(at))));
  },
};
