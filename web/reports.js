// The pages that only report: the loop map, the breaker and the figures.

import { call, token } from './api.js';
import { count, dollars, duration, empty, h, specLink, status, ticked } from './dom.js';

const tile = (value, label) => h('.tile.panel', h('b', value), label);
const meter = (share, words) => h('.meter', h('i', h('i', { style: { width: `${Math.round(share * 100)}%` } })), words);
const percent = (share) => (share == null ? '–' : `${Math.round(share * 100)}%`);
const table = (title, heads, rows) => rows.length > 0 && h('section', h('h2', title),
  h('.panel', h('table', h('tr', heads.map((head) => h('th', head))), rows.map((cells) => h('tr', cells.map((cell) => h('td', cell)))))));

export const map = {
  load: (_, session) => call('/map').then(() => ({ edition: session.edition })),
  draw: ({ edition }) => h('iframe', { 'data-key': `map ${edition}`, src: `/api/board/map?token=${token()}`, title: 'The loop map', sandbox: 'allow-scripts' }),
};

export const breaker = {
  isLive: () => true,
  load: () => call('/breaker'),
  draw({ week, loops }) {
    const worst = Math.max(1, ...week.worst_offenders.map((each) => each.wasted_steps));
    const caught = (each) => [[each.spec && h('a.whose', { href: specLink(each.spec) }, each.spec), h('code', each.run_id)], `${each.step}`, ticked(each.reason), each.halted ? status('bad', 'halted') : ''];
    return h('.page.narrow',
      h('.lead', h('h1', 'The loop breaker'), h('span.aside', 'The last 7 days, on this machine')),
      h('.tiles', tile(`${week.runs}`, 'runs watched'), tile(`${week.loops_caught}`, 'loops caught'), tile(`${week.wasted_steps}`, 'steps wasted in them')),
      table('Worst offenders', ['Tool', 'Loops', 'Wasted steps'], week.worst_offenders.map((each) => [each.tool, `${each.loops}`, meter(each.wasted_steps / worst, `${each.wasted_steps}`)])),
      table('What repeated', ['Spec and run', 'Step', 'Why it was stopped', ''], loops.map(caught)),
      week.loops_caught > loops.length && h('p.footnote', `These are the latest ${loops.length}.`),
      week.loops_caught === 0 && h('p.footnote', 'No agent has gone round in circles.'));
  },
};

export const stats = {
  load: () => call('/stats'),
  draw(all) {
    if (!all.agents.length) return empty('No figures yet', 'They start with the first spec that an agent is given.');
    const most = Math.max(1, ...all.weekly);
    const week = (accepted, place) => h('div', h('b', accepted > 0 && `${accepted}`), h('i', { style: { height: `${2 + (accepted / most) * 70}px` } }), h('small', place === 11 ? 'now' : `−${11 - place}`));
    const agent = (each) => [each.agent, `${each.accepted}`, meter(each.first_pass_rate ?? 0, percent(each.first_pass_rate)), each.mean_iterations?.toFixed(1) ?? '–', dollars(each.mean_usd), duration(each.median_lead_seconds)];
    const spec = (each) => [h('a', { href: specLink(each.id) }, each.id), each.agent ?? 'unknown', each.judgement ?? 'unjudged', each.first_pass ? 'yes' : 'no', `${each.iterations}`, dollars(each.usd), duration(each.lead_seconds)];
    return h('.page.narrow',
      h('.lead', h('h1', `${count(all.accepted, 'spec')} accepted`), all.cost_unknown > 0 && h('span.aside', `The cost of ${all.cost_unknown} is unknown, and is left out`)),
      h('.tiles', tile(percent(all.first_pass_rate), 'right the first time'), tile(dollars(all.mean_usd), 'for a spec, on average'),
        tile(`${all.false_claims}`, 'false claims of “done” caught'), tile(`${all.loops_stopped}`, 'loops stopped')),
      h('section', h('h2', 'Accepted each week'), h('.weeks.panel', all.weekly.map(week))),
      table('By agent', ['Agent', 'Accepted', 'First pass', 'Mean iterations', 'Mean cost', 'Median lead time'], all.agents.map(agent)),
      table('Latest', ['Spec', 'Agent', 'Judgement', 'First pass', 'Iterations', 'Cost', 'Lead time'], all.specs.map(spec)));
  },
};
