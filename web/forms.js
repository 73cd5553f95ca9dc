// What a person is typing, and the act that they have sent. Neither a redraw, a refusal nor a reload loses a word.

import { call } from './api.js';
import { h, status, ticked } from './dom.js';

/**
 * @typedef {object} Session What every page shares.
 * @property {string} name The project's.
 * @property {boolean} may_act
 * @property {{id: string, headline: string, step: string}[]} running
 * @property {() => Promise<void>} refresh Loads the page's data again, and draws it.
 * @property {() => void} redraw Draws it from the data that it has.
 * @property {(message: string) => void} tell
 */

/**
 * @typedef {object} Comment
 * @property {string} path
 * @property {number} number
 * @property {boolean} isRemoved Whether the line is one that the change takes out.
 * @property {string} code
 * @property {string} text
 */

/** @type {Map<string, Form>} */
const forms = new Map();

/** The fields and buttons of one spec or plan. */
export class Form {
  /** What is being done, while an act is on its way. */
  busy = '';
  /** @type {{message: string, hint?: string, code?: string} | null} */
  refusal = null;
  /** The name of an act that waits for a second click. */
  asking = '';

  /**
   * @param {string} subject
   * @param {Session} session
   */
  static of(subject, session) {
    const key = `draft ${session.name} ${subject}`;
    const form = forms.get(key) ?? new Form(key, session);
    forms.set(key, form);
    return form;
  }

  /** Forgets the failures that only said that the server was away, or had another token. */
  static reconnect() {
    for (const form of forms.values()) {
      if (['offline', 'bad_token'].includes(form.refusal?.code ?? '')) form.refusal = null;
    }
  }

  /**
   * @param {string} key
   * @param {Session} session
   */
  constructor(key, session) {
    this.key = key;
    this.session = session;
    /** @type {{texts: Record<string, string>, comments: Comment[]}} */
    this.draft = { texts: {}, comments: [], ...JSON.parse(sessionStorage.getItem(key) ?? '{}') };
  }

  save() {
    sessionStorage.setItem(this.key, JSON.stringify(this.draft));
  }

  /** @param {string} name */
  text(name) {
    return this.draft.texts[name] ?? '';
  }

  /** @param {string} name */
  clear(name) {
    delete this.draft.texts[name];
    this.save();
  }

  /** @param {string} name */
  ask(name) {
    this.asking = name;
    this.session.redraw();
  }

  /**
   * Sends an act. `done` is called with the answer, unless it is refused.
   * @param {string} path
   * @param {object} deed
   * @param {string} doing
   * @param {(answer: any) => void} done
   */
  async send(path, deed, doing, done) {
    if (this.busy) return;
    Object.assign(this, { busy: doing, refusal: null, asking: '' });
    this.session.redraw();
    try {
      done(await call(path, deed));
    } catch (error) {
      this.refusal = /** @type {Error} */ (error);
    }
    await this.session.refresh();
    this.busy = '';
    this.session.redraw();
  }

  /**
   * A field in which Enter sends, and Shift with Enter starts a line.
   * @param {string} name
   * @param {string} label
   * @param {() => void} send
   */
  field(name, label, send) {
    const field = textArea(name, label, this.text(name), (text) => {
      this.draft.texts[name] = text;
      this.save();
    });
    field.readOnly = Boolean(this.busy);
    field.onkeydown = (event) => {
      if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      send();
    };
    return field;
  }

  /**
   * @param {string} label
   * @param {() => void} onclick
   * @param {string} [kind] A class, such as `.primary`.
   */
  button(label, onclick, kind = '') {
    return h(`button${kind}`, { type: 'button', 'data-key': label.toLowerCase(), disabled: Boolean(this.busy), onclick }, label);
  }

  /**
   * The controls under a line on how the last act stands. Without the token, it says how to get one.
   * @param {unknown[]} controls
   */
  around(controls) {
    const refusal = this.refusal && [this.refusal.message, this.refusal.hint].filter(Boolean).join('\n');
    return h('.controls',
      refusal && h('pre.refusal', { role: 'alert' }, refusal),
      this.busy && h('p.question.doing', status('busy', this.busy)),
      this.session.may_act ? controls : h('p.hint', ticked('To act, open the URL that `loop-factory serve` printed. It is new at each start.')));
  }
}

/**
 * @param {string} key
 * @param {string} label
 * @param {string} text
 * @param {(text: string) => void} keep
 * @returns {HTMLTextAreaElement}
 */
export function textArea(key, label, text, keep) {
  const oninput = (/** @type {{target: HTMLTextAreaElement}} */ event) => keep(event.target.value);
  const field = h('textarea', { 'data-key': key, 'aria-label': label, placeholder: label, rows: 1, oninput });
  field.value = text;
  return field;
}
