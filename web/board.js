// The four columns, under a line that says what needs a person.

import { call } from './api.js';
import { count, empty, h, specLink, status, ticked } from './dom.js';

const TONES = { answer: 'warn', review: 'good', rescue: 'bad', mend: 'bad', grill: 'quiet' };
const VACANT = { inbox: 'Nothing is waiting', active: 'Nothing is being built', review: 'Nothing to review', archive: 'Nothing accepted yet' };

export function card(spec, running) {
  const live = running.find((each) => each.id === spec.id);
  const kind = spec.need && spec.need !== 'grill' ? '.needs' : '';
  return h(`a.card.${spec.tone}.${spec.state}${kind}`, { href: specLink(spec.id), 'data-key': `card ${spec.id}` },
    h('h3', spec.title),
    h('p.meta', h('span.id', spec.id), spec.risk === 'high' && h('span.tag', 'high risk')),
    h('p', status(spec.tone, live?.headline ?? spec.status)),
    live?.step ? h('p.step', live.step) : spec.note && h('p.note', ticked(spec.note)));
}

function column({ state, total, cards }, running, session) {
  const more = () => {
    session.limit += 100;
    session.refresh();
  };
  return h('section.column', { 'data-state': state, 'aria-label': state },
    h('h2', state, h('span', total.toLocaleString('en'))),
    cards.map((spec) => card(spec, running)),
    total === 0 && h('p.vacant', session.find ? 'No match' : VACANT[state]),
    total > cards.length && h('button.more', { onclick: more, 'data-key': `more ${state}` }, `${(total - cards.length).toLocaleString('en')} more`));
}

export const board = {
  isLive: () => true,
  load: (_, session) => call(`?limit=${session.limit}&find=${encodeURIComponent(session.find)}`),
  draw({ needs, running, columns, findings }, session) {
    if (!session.find && columns.every((each) => each.total === 0)) {
      return empty('The queue is empty', 'Write a spec with ', h('code', 'loop-factory new "What should change"'));
    }
    const total = needs.reduce((sum, each) => sum + each.count, 0);
    return h('.page',
      h('.lead',
        h('h1', total ? `${count(total, 'spec')} ${total === 1 ? 'needs' : 'need'} you` : 'Nothing needs you'),
        needs.map((each) => h(`a.chip.${TONES[each.need]}`, { href: specLink(each.first), 'data-key': each.need }, each.phrase)),
        running.length > 0 && h('span.aside', status('busy', `${count(running.length, 'agent')} at work`))),
      findings.slice(0, 5).map((finding) => h('p.banner.warn', `${finding.path}: ${finding.message}; ${finding.hint}`)),
      h('.columns', columns.map((each) => column(each, running, session))));
  },
};
