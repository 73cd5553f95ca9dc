// A change, file by file, with line numbers.

import { h } from './dom.js';

const KINDS = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };
/** A longer file starts folded. */
const LONG = 400;

function rows(lines) {
  let [before, after] = [0, 0];
  return lines.map((line) => {
    const [kind, hunk] = [KINDS[line[0]] ?? 'same', line.match(/^@@ -(\d+)\S* \+(\d+)/)];
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const numbers = [['same', 'removed'].includes(kind) && `${before++}`, ['same', 'added'].includes(kind) && `${after++}`];
    return h(`.line.${kind}`, numbers.map((number) => h('i', number)), h('span', line));
  });
}

export function diff({ files, truncated, id }) {
  const file = ({ path, remarks, added, removed, lines }) => h('details.panel.file', { open: lines.length <= LONG, 'data-key': `file ${path}` },
    h('summary', h('code', path), h('small', remarks.join(', ').replace(/ mode 100644/, '')), h('b.good', `+${added}`), h('b.bad', `−${removed}`)),
    rows(lines));
  return [
    truncated && h('p.banner.warn', 'This is only the start of the change. Read it all with ', h('code', `loop-factory diff ${id}`)),
    files.length ? files.map(file) : h('p.footnote', 'No change to show.'),
  ];
}
