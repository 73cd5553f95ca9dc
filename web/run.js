// A spec's run: what it is doing, why it stopped, and its log.

import { call } from './api.js';
import { h, ticked } from './dom.js';

/** @typedef {import('./forms.js').Session} Session */
/** @typedef {{outcome: string, reason: string, advice: string, remedy: string}} Stop */

const POLL_MS = 700;
const LONGEST_LOG = 256 * 1024;

/** The log of the spec that is on the page. */
class Log {
  text = '';
  isCut = false;
  failure = '';
  /** @type {{run_id: string, offset: number} | null} */
  next = null;
  /** @type {Promise<void> | undefined} */
  reading;
  timer = 0;

  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }

  /**
   * Reads what is new, and goes on reading while the run lives and the log is on the page.
   * @param {Session} session
   */
  async follow(session) {
    const place = this.next ? `?run_id=${encodeURIComponent(this.next.run_id)}&offset=${this.next.offset}` : '';
    let part;
    try {
      part = await call(`/specs/${encodeURIComponent(this.id)}/log${place}`);
    } catch (error) {
      this.failure = /** @type {Error} */ (error).message;
      return;
    }
    const whole = part.is_new ? part.text : this.text + part.text;
    this.isCut = (part.is_new ? part.is_cut : this.isCut) || whole.length > LONGEST_LOG;
    Object.assign(this, { text: whole.slice(-LONGEST_LOG), next: part.next, failure: '' });
    if (!part.running && (part.is_new || !part.text)) return;
    this.timer = setTimeout(async () => {
      if (this !== log || !document.querySelector('.log')) return;
      const before = this.text;
      await this.read(session);
      if (this.text !== before) session.redraw();
    }, POLL_MS);
  }

  /**
   * One reading at a time, so that no line is added twice.
   * @param {Session} session
   */
  read(session) {
    clearTimeout(this.timer);
    this.reading ??= this.follow(session).finally(() => { this.reading = undefined; });
    return this.reading;
  }
}

let log = new Log('');

/**
 * Brings a spec's log up to date, and gives its text.
 * @param {string} id
 * @param {Session} session
 */
export async function readLog(id, session) {
  if (log.id !== id) log = new Log(id);
  const wanted = log;
  if (session.may_act) await wanted.read(session);
  return wanted.text;
}

/**
 * @param {string} id
 * @param {boolean} isOpen
 * @param {Session} session
 */
export function logPanel(id, isOpen, session) {
  if (log.id !== id || !(isOpen || log.text)) return false;
  const lack = session.may_act ? log.failure || 'There is no log on this machine yet.' : 'To read the log, open the URL that `loop-factory serve` printed.';
  return h('details.panel.log', { open: isOpen, 'data-key': `log ${isOpen}` },
    h('summary', 'Log', log.isCut && h('small', ticked(`the end of it; \`loop-factory runs logs ${id}\` has it all`))),
    log.text ? h('.lines', { tabindex: 0 }, h('pre', log.text)) : h('p.remark', ticked(lack)));
}

/**
 * Why a run stopped, with the advice that the command line gives.
 * @param {Stop} stop
 */
export function stopped({ outcome, reason, advice, remedy }) {
  const [cause, ...output] = reason.trim().split('\n');
  return h(`.banner.stop.${['answer', 'approve'].includes(remedy) ? 'warn' : 'bad'}`,
    h('p.cause', h('b', outcome), ticked(cause)),
    output.length > 0 && h('pre', output.join('\n')),
    h('p.advice', h('b', 'Next'), h('span', ticked(advice))));
}
