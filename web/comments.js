// Comments on the lines of a change. They are drafts until they go back to the agent, as the rejection.

import { h } from './dom.js';
import { textArea } from './forms.js';

/** @typedef {import('./forms.js').Form} Form */
/** @typedef {import('./forms.js').Comment} Comment */
/** @typedef {Omit<Comment, 'text'>} Line */

const LONGEST_QUOTE = 300;

const placeOf = (/** @type {Line} */ line) => `${line.path}:${line.number}${line.isRemoved ? ' (removed)' : ''}`;

/**
 * A comment stays with a line only while the line reads the same.
 * @param {Form} form
 * @param {Line} line
 */
export const commentOn = (form, line) => form.draft.comments.find((each) => placeOf(each) === placeOf(line) && each.code === line.code);

/**
 * @param {Form} form
 * @param {Line} line
 */
export function beginComment(form, line) {
  if (!commentOn(form, line)) form.draft.comments.push({ ...line, text: '' });
  form.session.redraw();
  /** @type {HTMLElement | null} */ (document.querySelector(`textarea[data-key="${CSS.escape(placeOf(line))}"]`))?.focus();
}

/**
 * @param {Form} form
 * @param {Comment} comment
 */
export function commentBox(form, comment) {
  const keep = (/** @type {string} */ text) => {
    comment.text = text;
    form.save();
  };
  const remove = () => {
    form.draft.comments = form.draft.comments.filter((each) => each !== comment);
    form.save();
    form.session.redraw();
  };
  const place = placeOf(comment);
  return h('.comment', { 'data-key': place }, textArea(place, `Comment on ${place}`, comment.text, keep), form.button('Remove', remove, '.quiet'));
}

/**
 * A comment whose line is not on the page, with the code that it was about.
 * @param {Form} form
 * @param {Comment} comment
 */
export const looseComment = (form, comment) => h('.panel.loose', h('p', h('b', placeOf(comment)), h('code', comment.code)), commentBox(form, comment));

/**
 * All that was typed against a change: the reason, then each comment under its file, line and code.
 * @param {Form} form
 */
export function rejection(form) {
  const written = form.draft.comments.filter((each) => each.text.trim());
  written.sort((left, right) => left.path.localeCompare(right.path) || left.number - right.number);
  const quoted = written.map((each) => `${placeOf(each)}\n> ${each.code.trim().slice(0, LONGEST_QUOTE).toWellFormed()}\n${each.text.trim()}`);
  return [form.text('reason').trim(), ...quoted].filter(Boolean).join('\n\n');
}

/** @param {Form} form */
export function clearRejection(form) {
  form.draft.comments = [];
  form.clear('reason');
}
