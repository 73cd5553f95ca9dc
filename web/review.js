// One spec: what to read first, each criterion beside its evidence, the diff, and the decision.

import { call } from './api.js';
import { decide } from './decide.js';
import { diff } from './diff.js';
import { count, dollars, duration, h, prose, specLink, status, ticked } from './dom.js';
import { Form } from './forms.js';
import { logPanel, readLog, stopped } from './run.js';

const section = (title, ...children) => h('section', { 'data-key': `section ${[title].flat()[0]}` }, h('h2', title), children);

function check({ run, tone, ending, proves }) {
  return h(`.proof.${tone}`, h('div', h('code', run), h('small', ending, proves && ' · red without the change')));
}

function criteria(spec) {
  const test = (status) => ({ test, finding, place, source }) => h(`.proof.${status === 'uncovered' ? 'warn' : 'good'}`,
    h('div', h('code', test), h('small', finding, place && ` · ${place}`), source && h('pre.source', source)));
  const row = ({ text, reviewer, named_checks: checks, status, tests }, place) => h('li',
    h('.claim', h('span.number', `${place + 1}`), h('p', ticked(text))),
    h('.evidence',
      tests.map(test(status)),
      checks.map((each) => check(spec.checks[each])),
      reviewer && h(`.proof.${reviewer.met ? 'good' : 'bad'}`, h('div', ticked(reviewer.evidence), h('small', `the reviewer finds it ${reviewer.met ? 'met' : 'not met'}`))),
      tests.length + checks.length === 0 && h(`.proof.${status === 'uncovered' ? 'warn' : 'quiet'}`, 'No test is named for it')));
  const others = spec.checks.filter((each, place) => each.output || !spec.criteria.some((criterion) => criterion.named_checks.includes(place)));
  return section('Criteria and evidence',
    h('ol.criteria.panel', spec.criteria.length ? spec.criteria.map(row) : h('li', h('p.claim', 'It has no criteria yet.'))),
    others.map((each) => h('.panel.receipt', check(each), each.output && h('pre', each.output))));
}

function sidebar(spec) {
  const { agent, iterations, false_claims: falseClaims, usd, seconds } = spec.effort;
  const facts = [
    ['Risk', spec.risk], agent && ['Agent', agent], iterations > 0 && ['Iterations', `${iterations}`],
    falseClaims > 0 && ['False “done”', `${falseClaims} caught`], agent && ['Cost', dollars(usd)], seconds > 0 && ['Time', duration(seconds)],
    spec.depends_on.length > 0 && ['After', spec.depends_on.map((id) => h('a', { href: specLink(id) }, id))],
  ].filter(Boolean);
  const decision = (text) => {
    const [, label, rest] = text.match(/^([\w ]{1,24}): (.*)$/s) ?? [null, null, text];
    return h('li', label && h('b', label), ticked(rest));
  };
  const when = (at) => new Date(at).toLocaleString('en', { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', hour12: false });
  const step = (each) => h(`li${each.refused ? '.bad' : ''}`, h('b', each.signal, each.refused && ' refused'), ticked(each.detail), h('small', `${each.actor} · ${when(each.at)}`));
  return h('aside',
    h('dl.facts', facts.map(([name, value]) => [h('dt', name), h('dd', value)])),
    spec.decisions.length > 0 && section('Decisions', h('ul.decisions', spec.decisions.map(decision))),
    spec.trace.length > 0 && section('Trace', h('ol.trace', spec.trace.slice(-100).reverse().map(step))));
}

export const review = {
  async load(id, session) {
    const spec = await call(`/specs/${encodeURIComponent(id)}`);
    return { ...spec, log: spec.state !== 'inbox' && await readLog(spec.id, session) };
  },
  draw(spec, session) {
    const [form, live] = [Form.of(`spec ${spec.id}`, session), session.running.find((each) => each.id === spec.id)];
    const saysMore = spec.note && !spec.stop && (spec.setback || !['review', 'answer'].includes(spec.need));
    const isAboutTheRun = Boolean(live) || spec.need === 'rescue';
    const mayComment = spec.actions.includes('reject') && spec.files.length > 0;
    return h('.dossier',
      h('.page.narrow',
        h('header', h('p.meta', h('a', { href: '#/' }, '← Board'), h('span.tag', spec.state), h('span.id', spec.path)), h('h1', spec.title),
          status(spec.tone, live?.headline ?? spec.status)),
        h('.body',
          saysMore && h(`p.banner.${spec.tone}`, h('b', spec.status), ticked(spec.note)),
          spec.stop && stopped(spec.stop),
          isAboutTheRun && logPanel(spec.id, true, session),
          spec.last_words && section('The agent says', h('p.words', spec.last_words)),
          spec.warnings.map(({ kind, message, details }) => h('p.banner.warn.flag', h('b', kind), ticked(message),
            details.map(([label, words]) => h('span.side', h('i', label), h('code', words))))),
          spec.unpinned.length > 0 && section(['Unpinned lines', h('span', 'broken on purpose, and no test failed')], h('ul.witnesses',
            spec.unpinned.map(({ path, line, change }) => h('li', h('code', `${path}:${line}`), h('span', ticked(change)))))),
          spec.verdict && h(`p.banner.${spec.verdict[0]}`, spec.verdict[1]),
          criteria(spec),
          spec.witnesses.length > 0 && section('Witnesses', h('ul.witnesses',
            spec.witnesses.map(({ test, red }) => h('li', h('code', test), h('i', `red without the change, by ${red}`))))),
          spec.state !== 'inbox' && section(['Change', h('span', count(spec.files.length, 'file'), mayComment && ' · click a line\'s number to comment')], diff(spec, form)),
          !isAboutTheRun && logPanel(spec.id, false, session),
          h('details.panel.text', { 'data-key': 'text', open: spec.state === 'inbox' }, h('summary', 'The whole spec'), prose(spec.prose))),
        sidebar(spec)),
      decide(spec, form));
  },
};
