// A plan: from an idea, through the planner's questions, to a chain of specs that a person approves.

import { call } from './api.js';
import { count, h, specLink, status, ticked } from './dom.js';
import { Form } from './forms.js';

/** @typedef {import('./forms.js').Session} Session */
/** @typedef {{key: string, question: string, answer: string, source: string}} Decision */
/** @typedef {{id: string, title: string, risk: string, depends_on: string[], context: string, criteria: string[], constraints: string[], checks: string[], scope: string[]}} Proposed */

/**
 * @typedef {object} Plan
 * @property {string} id
 * @property {'question' | 'standing' | 'plan' | 'working' | 'done'} step
 * @property {string} key
 * @property {string} question
 * @property {string[]} options The recommendation is the first.
 * @property {string | null} why
 * @property {number} most_remaining
 * @property {{fact: string, path: string, line: number}[]} facts
 * @property {Decision[]} decisions
 * @property {Decision[]} standing
 * @property {Proposed[]} specs
 * @property {string[]} regression
 * @property {boolean} checks_tried
 * @property {string[]} faults
 */

const THINKING = 'The planner is at work; this can take minutes';

export const planLink = (/** @type {string} */ id) => `#/plan/${encodeURIComponent(id)}`;

/** @param {Session} session */
function begin(session) {
  const form = Form.of('plan', session);
  const send = () => form.send('/plans', { act: 'begin', idea: form.text('idea') }, THINKING, (plan) => {
    form.clear('idea');
    if (location.hash === '#/plan') location.hash = planLink(plan.id);
    else session.tell(`the plan ${plan.id} needs you`);
  });
  return h('.page.slim',
    h('p.meta', h('a', { href: '#/' }, '← Board')),
    h('h1', 'What should change?'),
    h('p.intro', 'An agent reads the code, asks you what the code cannot tell it, and proposes a chain of small specs. Nothing is written until you approve.'),
    h('.idea', form.around([form.field('idea', 'Your idea, in your own words', send), form.button('Plan it', send, '.primary')])));
}

/** @param {Proposed} spec */
function proposed(spec) {
  const list = (/** @type {string[]} */ items) => items.length > 0 && h('ul', items.map((item) => h('li', ticked(item))));
  const code = (/** @type {string[]} */ items) => items.length > 0 && items.map((item) => h('code', item));
  const parts = [['Criteria', list(spec.criteria)], ['Constraints', list(spec.constraints)], ['Checks', code(spec.checks)], ['May change', code(spec.scope)]];
  return h('li.panel',
    h('h3', spec.title),
    h('p.meta', h('span.id', spec.id), h('span.tag', `${spec.risk} risk`), spec.depends_on.length > 0 && `after ${spec.depends_on.join(', ')}`),
    spec.context && h('p.words', ticked(spec.context)),
    h('dl.facts', parts.filter(([, part]) => part).map(([name, part]) => [h('dt', name), h('dd', part)])));
}

class Turn {
  /**
   * @param {Plan} plan
   * @param {Form} form
   */
  constructor(plan, form) {
    this.plan = plan;
    this.form = form;
  }

  /**
   * @param {string} key
   * @param {string} text
   */
  answer(key, text) {
    this.form.send('/plans', { act: 'answer', id: this.plan.id, key, text }, THINKING, () => this.form.clear('answer'));
  }

  /**
   * @param {string} label
   * @param {string} text
   * @param {string} [kind]
   */
  says(label, text, kind) {
    return this.form.button(label, () => this.answer(this.plan.key, text), kind);
  }

  /**
   * A field for the person's own words, about one earlier answer if they chose to change that.
   * @param {string} label
   */
  ownWords(label) {
    const { form, plan } = this;
    const send = () => this.answer(form.asking || plan.key, form.text('answer'));
    return [form.field('answer', label, send), form.button('Send', send)];
  }

  /**
   * Agrees to what is shown, unless the person has typed a change and not sent it.
   * @param {string} label
   * @param {string} text
   */
  agrees(label, text) {
    const { form, plan } = this;
    const agree = () => (form.text('answer').trim() ? form.session.tell('send what you have typed, or clear it') : this.answer(plan.key, text));
    return form.button(label, agree, '.primary');
  }

  /** @param {Decision[]} decisions */
  decisions(decisions) {
    const { form, plan } = this;
    const change = (/** @type {string} */ key) => {
      form.ask(key);
      /** @type {HTMLElement | null} */ (document.querySelector('[data-key=answer]'))?.focus();
    };
    const mayChange = form.session.may_act && !['working', 'done'].includes(plan.step);
    return h('ul.answers.panel', decisions.map((each) => h('li',
      h('div', h('small', ticked(each.question)), h('p', ticked(each.answer))),
      h('span.tag', each.source),
      mayChange && form.button('Change', () => change(each.key), '.quiet'))));
  }

  options() {
    const { form, plan } = this;
    const option = (/** @type {string} */ text, /** @type {number} */ place) => {
      const letter = String.fromCharCode('a'.charCodeAt(0) + place);
      const disabled = Boolean(form.busy) || !form.session.may_act;
      return h('button.option', { type: 'button', disabled, onclick: () => this.answer(plan.key, letter) },
        h('kbd', letter), h('span', ticked(text), place === 0 && h('small', 'Recommended. ', ticked(plan.why ?? ''))));
    };
    return h('.options', plan.options.map(option));
  }

  chain() {
    const { plan } = this;
    return [
      plan.faults.map((fault) => h('p.banner.bad', ticked(fault))),
      !plan.checks_tried && h('p.banner.warn', 'These checks have not been tried. Approving runs them, so read them first.'),
      h('ol.chain', plan.specs.map(proposed)),
      plan.regression.length > 0 && h('p.footnote', 'Each must also pass ', plan.regression.map((check) => [h('code', check), ' '])),
    ];
  }

  /** @returns {{title: string, body: unknown, controls: unknown[]}} */
  step() {
    const { form, plan } = this;
    switch (plan.step) {
      case 'question':
        return { title: plan.question, body: this.options(), controls: [this.ownWords('Or answer in your own words'), this.says('Skip', 'skip'), this.says('No more questions', 'enough')] };
      case 'standing':
        return { title: plan.question, body: this.decisions(plan.standing), controls: [this.ownWords('What should change'), this.agrees('They are right', 'accept')] };
      case 'plan':
        return { title: plan.question, body: this.chain(), controls: [this.ownWords('What should change in the plan'), plan.faults.length === 0 && this.agrees('Approve the plan', 'approve')] };
      case 'working': {
        const resume = () => form.send('/plans', { act: 'resume', id: plan.id }, THINKING, () => {});
        const hint = h('p.hint', 'If no planner is at work on it, it was cut short.');
        return { title: 'It is the planner\'s turn', body: false, controls: [hint, form.button('Go on', resume, '.primary')] };
      }
      default: {
        const card = (/** @type {Proposed} */ spec) => h('a.card', { href: specLink(spec.id) }, h('h3', spec.title), h('p.meta', h('span.id', spec.id)));
        return { title: `${count(plan.specs.length, 'spec')} written`, body: plan.specs.map(card), controls: [] };
      }
    }
  }

  /** @param {unknown[]} usual */
  controls(usual) {
    const { form, plan } = this;
    const back = form.button('Go back', () => form.ask(''));
    const changed = [...plan.decisions, ...plan.standing].find((each) => each.key === form.asking);
    if (changed) return [h('p.question.asked', ticked(changed.question)), this.ownWords('Your new answer'), back];
    if (form.asking !== 'discard') return [usual, form.button('Discard', () => form.ask('discard'), '.quiet')];
    const discard = () => form.send(`/plans/${encodeURIComponent(plan.id)}/discard`, {}, 'Discarding', ({ message }) => {
      form.session.tell(message);
      location.hash = '#/';
    });
    return [h('p.hint.sure', 'The plan and your answers will be deleted.'), form.button('Yes, discard it', discard), back];
  }

  page() {
    const { form, plan } = this;
    const { title, body, controls } = this.step();
    const settled = [...plan.decisions, ...(plan.step === 'plan' ? plan.standing : [])];
    const facts = plan.facts.map((each) => h('li', ticked(each.fact), h('small', h('code', `${each.path}:${each.line}`))));
    return h('.dossier',
      h('.page.narrow',
        h('header',
          h('p.meta', h('a', { href: '#/' }, '← Board'), h('span.tag', 'plan'), h('span.id', plan.id)),
          h('h1', ticked(title)),
          plan.step === 'question' && status('quiet', `at most ${count(plan.most_remaining, 'question')} left`)),
        h('.body', body, settled.length > 0 && h('section', h('h2', 'Your answers'), this.decisions(settled))),
        h('aside', facts.length > 0 && [h('h2', 'What the code says'), h('ul', facts)])),
      plan.step !== 'done' && h('.decide', form.around(this.controls(controls).flat(3))));
  }
}

export const plan = {
  isLive: () => true,
  load: async (/** @type {string} */ id) => (id ? call(`/plans/${encodeURIComponent(id)}`) : {}),
  /**
   * @param {Plan} shown
   * @param {Session} session
   */
  draw: (shown, session) => (shown.id ? new Turn(shown, Form.of(`plan ${shown.id}`, session)).page() : begin(session)),
};
