// What needs a person, and under it the four columns.

import { call } from './api.js';
import { count, empty, h, specLink, status, ticked } from './dom.js';
import { planLink } from './plan.js';

const TONES = { answer: 'warn', review: 'good', rescue: 'bad', mend: 'bad', grill: 'quiet' };
const VERBS = { answer: 'Answer', review: 'Review', rescue: 'See why', mend: 'Mend', grill: 'Grill' };
const VACANT = { inbox: 'Nothing is waiting', active: 'Nothing is being built', review: 'Nothing to review', archive: 'Nothing accepted yet' };
let rowsShown = 6;

export function card(spec, running) {
  const live = running.find((each) => each.id === spec.id);
  const kind = spec.need && spec.need !== 'grill' ? '.needs' : '';
  return h(`a.card.${spec.tone}.${spec.state}${kind}`, { href: specLink(spec.id), 'data-key': `card ${spec.id}` },
    h('h3', spec.title),
    h('p.meta', h('span.id', spec.id), spec.risk === 'high' && h('span.tag', 'high risk')),
    h('p', status(spec.tone, live?.headline ?? spec.status)),
    live?.step && h('p.step', live.step));
}

function row({ href, tone, words, title, note, verb }) {
  return h(`a.row.${tone}`, { href, 'data-key': `row ${href}` },
    status(tone, words), h('div', h('h3', title), note && h('p.note', ticked(note))), h('span.verb', verb));
}

/** The plans and the specs that wait for a person, most pressing first. */
function waiting(plans, needing, total, session) {
  const rows = [
    ...plans.map((plan) => ({ href: planLink(plan.id), tone: 'warn', words: `plan, ${plan.need}`, title: plan.idea, note: plan.note, verb: 'Go on' })),
    ...needing.map((spec) => ({ ...spec, href: specLink(spec.id), words: spec.status, verb: VERBS[spec.need] })),
  ].slice(0, rowsShown);
  const more = () => {
    rowsShown += 50;
    session.limit = Math.max(session.limit, rowsShown);
    session.redraw();
    session.refresh();
  };
  const rest = plans.length + total - rows.length;
  return rows.length > 0 && h('.waiting.panel', rows.map(row), rest > 0 && h('button.more', { onclick: more }, `${rest.toLocaleString('en')} more`));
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
  draw({ needs, needing, needing_total: matching, plans, running, columns, findings }, session) {
    const begin = h('a.button.primary', { href: '#/plan' }, 'Plan something');
    if (!session.find && plans.length === 0 && findings.length === 0 && columns.every((each) => each.total === 0)) {
      return empty('The queue is empty', 'Begin with an idea, or write a spec with ', h('code', 'loop-factory new "What should change"'), begin);
    }
    const specs = needs.reduce((sum, each) => sum + each.count, 0);
    const subjects = [specs > 0 && count(specs, 'spec'), plans.length > 0 && count(plans.length, 'plan')].filter(Boolean).join(' and ');
    return h('.page',
      h('.lead',
        h('h1', subjects ? `${subjects} ${specs + plans.length === 1 ? 'needs' : 'need'} you` : 'Nothing needs you'),
        needs.map((each) => h(`a.chip.${TONES[each.need]}`, { href: specLink(each.first), 'data-key': each.need }, each.phrase)),
        h('span.aside', running.length > 0 && h('a', { href: specLink(running[0].id) }, status('busy', `${count(running.length, 'agent')} at work`)), begin)),
      waiting(session.find ? [] : plans, needing, matching, session),
      findings.slice(0, 5).map((finding) => h('p.banner.warn', `${finding.path}: ${finding.message}; ${finding.hint}`)),
      h('.columns', columns.map((each) => column(each, running, session))));
  },
};
