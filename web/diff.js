// A change, file by file, with line numbers, colours, the lines that no test holds, and comments.

import { call } from './api.js';
import { beginComment, commentBox, commentOn, looseComment } from './comments.js';
import { count, h, ticked } from './dom.js';

const KINDS = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };
const FOLDS = { lockfile: 'lockfile', generated: 'generated', long: 'open to load' };
/** With more files than this, their list starts folded. */
const SHORT_LIST = 12;
/** The folded files that were asked for, by path, of the change that is on the page. */
let asked = { change: '', files: new Map() };

/** The code as text, cut into its colours. */
function coloured(code, spans) {
  if (spans.reduce((sum, [length]) => sum + length, 0) !== code.length) return code;
  let end = 0;
  return spans.map(([length, colour]) => {
    end += length;
    const piece = code.slice(end - length, end);
    return colour === 'plain' ? piece : h(`span.code-${colour}`, piece);
  });
}

function rows({ path, lines, rows }, spec, form, shown) {
  const mayComment = spec.actions.includes('reject');
  const unpinned = spec.unpinned.filter((each) => each.path === path);
  return lines.map((text, place) => {
    const [kind, { before, after, spans }] = [KINDS[text[0]] ?? 'same', rows[place]];
    if (kind === 'hunk') return h('.line.hunk', h('span.code', text));
    const line = { path, number: after ?? before, isRemoved: after === null, code: text.slice(1) };
    const probes = unpinned.filter((each) => each.line === after);
    const comment = mayComment && commentOn(form, line);
    if (comment) shown.add(comment);
    const numbers = [h('i', before && `${before}`), h('i', after && `${after}`)];
    const label = `Comment on ${line.isRemoved ? 'removed ' : ''}line ${line.number}`;
    return [
      h(`.line.${kind}${probes.length ? '.unpinned' : ''}`,
        mayComment ? h('button.numbers', { type: 'button', 'aria-label': label, title: label, onclick: () => beginComment(form, line) }, numbers) : h('span.numbers', numbers),
        h('span.sign', text[0]), h('span.code', coloured(line.code, spans))),
      probes.map((each) => h('p.probe.warn', h('b', 'Unpinned'), 'no test failed when ', ticked(each.change))),
      comment && commentBox(form, comment),
    ];
  }).flat(2);
}

async function load(spec, path, session) {
  const { files } = asked;
  if (files.get(path)?.lines) return;
  files.set(path, await call(`/specs/${encodeURIComponent(spec.id)}/file?path=${encodeURIComponent(path)}`).catch((error) => ({ error })));
  session.redraw();
}

function file(listed, spec, form, shown) {
  const { path, folded } = listed;
  const { error, ...whole } = (folded ? asked.files.get(path) : listed) ?? {};
  const remarks = (whole.remarks ?? []).join(', ').replace(/ mode 100644/, '');
  const ontoggle = (event) => folded && event.target.open && load(spec, path, form.session);
  // A new change gives a folded file a new key, and so folds it again.
  return h('details.panel.file', { open: !folded || asked.files.has(path), 'data-key': `file ${path} ${folded ? spec.seen : ''}`, 'data-path': path, ontoggle },
    h('summary', h('code', path), h('small', remarks), folded && !whole.lines && h('span.tag', FOLDS[folded]), counts(listed)),
    whole.lines ? rows(whole, spec, form, shown) : h('p.remark', error?.message ?? 'Loading'),
    whole.is_cut && h('p.remark', 'This is only the start of the file\'s change. Read the rest with git.'));
}

const counts = ({ added, removed }) => h('span.counts', h('b.good', `+${added.toLocaleString('en')}`), h('b.bad', `−${removed.toLocaleString('en')}`));

function contents(files) {
  const show = (path) => {
    const panel = document.querySelector(`[data-path="${CSS.escape(path)}"]`);
    panel.open = true;
    panel.scrollIntoView();
  };
  const entry = (each) => h('button', { type: 'button', onclick: () => show(each.path) }, h('code', each.path), each.folded && each.folded !== 'long' && h('span.tag', each.folded), counts(each));
  return h('details.panel.contents', { open: files.length <= SHORT_LIST }, h('summary', `All ${count(files.length, 'file')}`), files.map(entry));
}

export function diff(spec, form) {
  const change = `${spec.id} ${spec.seen}`;
  if (asked.change !== change) asked = { change, files: new Map() };
  const shown = new Set();
  const files = spec.files.map((each) => file(each, spec, form, shown));
  const loose = spec.actions.includes('reject') ? form.draft.comments.filter((each) => !shown.has(each)) : [];
  return [
    files.length > 3 && contents(spec.files),
    files.length ? files : h('p.footnote', 'No change to show.'),
    loose.map((each) => looseComment(form, each)),
  ];
}
