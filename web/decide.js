// The bar under a spec, with all that a person can do about it now.

import { clearRejection, rejection } from './comments.js';
import { h, ticked } from './dom.js';

/** @typedef {import('./forms.js').Form} Form */

/**
 * @typedef {object} Spec
 * @property {string} id
 * @property {string} state
 * @property {string} seen
 * @property {string[]} actions
 * @property {[string, string] | null} question Its key and its wording.
 * @property {{remedy: string} | null} stop
 * @property {string | null} setback
 */

class Bar {
  /**
   * @param {Spec} spec
   * @param {Form} form
   */
  constructor(spec, form) {
    this.spec = spec;
    this.form = form;
  }

  /**
   * @param {object} deed
   * @param {string} doing
   * @param {() => void} [done]
   */
  send(deed, doing, done) {
    this.form.send(`/specs/${encodeURIComponent(this.spec.id)}`, deed, doing, ({ message }) => {
      this.form.session.tell(message);
      done?.();
    });
  }

  /** @param {string} action */
  offers(action) {
    return this.spec.actions.includes(action);
  }

  /** @param {[string, string]} question */
  answer([key, wording]) {
    const { form, spec } = this;
    if (key === 'check') {
      return h('p.hint', ticked(`It needs a check. That is a shell line, so give it in a terminal: \`loop-factory grill ${spec.id}\``));
    }
    const save = () => this.send({ act: 'answer', key, text: form.text('answer') }, 'Saving', () => form.clear('answer'));
    return [h('p.question.asked', ticked(wording)), form.field('answer', 'Your answer', save), form.button('Save', save, '.primary')];
  }

  /** It shares its field with Reject, so that words typed as a run ends can still go back to the agent. */
  tell() {
    const { form } = this;
    const tell = () => this.send({ act: 'tell', text: form.text('reason') }, 'Telling the agent', () => form.clear('reason'));
    return [form.field('reason', 'Tell the agent something', tell), form.button('Tell', tell, '.primary')];
  }

  /**
   * Keeps in sight what was typed for an act that is no longer on offer.
   * @param {string} name
   */
  unsent(name) {
    const { form } = this;
    const discard = () => {
      form.clear(name);
      form.session.redraw();
    };
    const tooLate = () => form.session.tell('the spec has moved on, so this cannot be sent');
    return form.text(name) && [form.field(name, 'Not sent', tooLate), form.button('Discard what was not sent', discard, '.quiet')];
  }

  reject() {
    const { form, spec } = this;
    const reject = () => this.send({ act: 'reject', reason: rejection(form) }, 'Sending it back', () => clearRejection(form));
    const { length } = form.draft.comments;
    const isTheWay = length > 0 || spec.stop?.remedy === 'redirect';
    return [
      form.field('reason', length ? `Add to your comment${length > 1 ? 's' : ''}` : 'Why it should go back', reject),
      form.button('Reject', reject, isTheWay ? '.primary' : ''),
    ];
  }

  run() {
    const { form, spec } = this;
    const start = (/** @type {string} */ how) => () => this.send({ act: 'run', how }, 'Starting the run');
    if (spec.state === 'inbox') return [form.button('Run, tests first', start('tests-first')), form.button('Run', start('onward'), '.primary')];
    if (spec.setback === 'red-once-merged') return form.button('Rebase and run', start('rebase'), '.primary');
    const helps = !spec.stop || spec.stop.remedy === 'run';
    return [spec.stop && form.button('Start over', () => form.ask('fresh')), form.button('Run', start('onward'), helps ? '.primary' : '')];
  }

  /**
   * Accepts, or approves the tests. What was typed against the change is never sent with either.
   * @param {'accept' | 'approve'} act
   */
  agree(act) {
    const { form, spec } = this;
    const reason = act === 'accept' ? form.text('why').trim() || undefined : undefined;
    const doing = act === 'accept' ? 'Accepting; this may run the checks again' : 'Approving';
    this.send({ act, seen: spec.seen, reason }, doing, () => {
      clearRejection(form);
      form.clear('why');
    });
  }

  /**
   * @param {'accept' | 'approve'} act
   * @param {string} label
   */
  agreement(act, label) {
    const { form, spec } = this;
    const click = () => (rejection(form) ? form.ask(act) : this.agree(act));
    // A team's guard may want a reason for an acceptance.
    const wantsReason = act === 'accept' && (form.text('why') || /\breason\b/.test(form.refusal?.message ?? ''));
    const isTheWay = form.draft.comments.length === 0 && !spec.setback;
    return [wantsReason && form.field('why', 'Why you accept it', click), form.button(label, click, isTheWay ? '.primary' : '')];
  }

  /** The question before an act that would throw something away. */
  confirmation() {
    const { form } = this;
    const back = form.button('Go back', () => form.ask(''), '.primary');
    if (form.asking === 'fresh') {
      const startOver = () => this.send({ act: 'run', how: 'fresh' }, 'Starting the run');
      return [h('p.hint.sure', 'The agent will begin again, without its work so far.'), form.button('Yes, start over', startOver), back];
    }
    const act = form.asking === 'approve' ? 'approve' : 'accept';
    return [h('p.hint.sure', 'You have written a rejection, and have not sent it.'), form.button(`Discard it and ${act}`, () => this.agree(act)), back];
  }

  controls() {
    const { form, spec } = this;
    if (this.offers(form.asking === 'fresh' ? 'run' : form.asking)) return this.confirmation();
    const dispatch = () => this.send({ act: 'dispatch' }, 'Dispatching');
    return [
      !this.offers('reject') && !this.offers('tell') && this.unsent('reason'),
      this.offers('grill') && spec.question ? this.answer(spec.question) : this.unsent('answer'),
      this.offers('dispatch') && [h('p.hint', 'Run gives it to an agent in a sandbox. Dispatch writes a prompt for your own.'), form.button('Dispatch', dispatch)],
      this.offers('cancel') && form.button('Cancel the run', () => this.send({ act: 'cancel' }, 'Stopping the run')),
      this.offers('tell') && this.tell(),
      this.offers('reject') && this.reject(),
      this.offers('run') && this.run(),
      this.offers('approve') && this.agreement('approve', 'Approve tests'),
      this.offers('accept') && this.agreement('accept', 'Accept'),
    ].flat(3);
  }
}

/**
 * @param {Spec} spec
 * @param {Form} form
 */
export function decide(spec, form) {
  const controls = new Bar(spec, form).controls();
  return [...controls, form.busy, form.refusal].some(Boolean) && h('.decide', form.around(controls));
}
