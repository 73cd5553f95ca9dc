// Chooses the page from the URL, and draws it again whenever the factory changes.

import { call, takeToken } from './api.js';
import { board } from './board.js';
import { empty, ticked } from './dom.js';
import { Form } from './forms.js';
import { graph } from './graph.js';
import { listenToKeys } from './keys.js';
import { morph } from './morph.js';
import { plan } from './plan.js';
import { breaker, map, stats } from './reports.js';
import { review } from './review.js';

const PAGES = { '': board, spec: review, plan, graph, map, breaker, stats };
const [main, find, link, toast, away, keys] = ['main', '#find', '#link', '#toast', '#away', '#keys'].map((name) => document.querySelector(name));
const session = { version: 0, edition: 0, running: [], may_act: false, limit: innerWidth < 600 ? 10 : 50, find: '', refresh, redraw, tell };
/** Where each page was scrolled to when it was left. */
const scrolls = new Map();
let [turn, shown, fade, waiting] = [0, null, 0, new AbortController()];

function route() {
  const [, name = '', argument = ''] = location.hash.split('/');
  return { hash: location.hash || '#/', name, page: PAGES[name] ?? board, argument: decodeURIComponent(argument) };
}

function tell(message) {
  toast.replaceChildren(...ticked(message));
  toast.hidden = false;
  clearTimeout(fade);
  fade = setTimeout(() => { toast.hidden = true; }, 6000);
}

function redraw() {
  if (!shown) return;
  const { page, data } = shown;
  morph(main, [data.error ? empty(data.error.message, ticked(data.error.hint ?? '')) : page.draw(data, session)]);
}

async function refresh() {
  const [mine, { hash, name, page, argument }] = [++turn, route()];
  const data = await page.load(argument, session).catch((error) => ({ error }));
  const state = JSON.stringify([hash, data, data.error?.message, session.may_act]);
  const isNewPage = shown?.hash !== hash;
  // While the server is away, the page keeps what it has.
  if (mine !== turn || state === shown?.state || (!isNewPage && data.error?.code === 'offline')) return;
  if (isNewPage && shown) scrolls.set(shown.hash, scrollY);
  if (isNewPage) main.replaceChildren();
  shown = { hash, page, data, state };
  redraw();
  if (!isNewPage) return;
  for (const each of document.querySelectorAll('nav a')) each.ariaCurrent = each.hash === `#/${['spec', 'plan'].includes(name) ? '' : name}` ? 'page' : null;
  // An entry of the history has a state once it has been shown, and so only after Back or Forward.
  scrollTo(0, page === board || history.state ? (scrolls.get(hash) ?? 0) : 0);
  history.replaceState('shown', '');
}

function showLink(tone, words) {
  link.className = `status ${tone}`;
  link.textContent = words;
}

const untilVisible = () => new Promise((done) => (document.hidden ? document.addEventListener('visibilitychange', done, { once: true }) : done()));

async function beat() {
  const before = { ...session };
  waiting = new AbortController();
  Object.assign(session, await call(`/pulse?after=${session.version}`, null, { signal: waiting.signal }));
  document.querySelector('#name').textContent = session.name;
  document.title = `${session.name} · loop-factory`;
  showLink(...(session.may_act ? ['good', 'Live'] : ['warn', 'Read only']));
  away.hidden = true;
  if (before.version === 0 && session.may_act) Form.reconnect();
  const { page, argument } = route();
  const hasChanged = before.version === 0 || before.started_ms !== session.started_ms || before.edition !== session.edition;
  if (hasChanged || page.isLive?.(argument, session)) await refresh();
  if (before.version === 0 || page === review) redraw();
}

async function follow() {
  await takeToken();
  for (;;) {
    // A browser has few connections for each site, so a hidden tab holds none.
    await untilVisible();
    try {
      await beat();
    } catch (error) {
      session.version = 0;
      if (error.name === 'AbortError') continue;
      showLink('bad', error.code === 'offline' ? 'Offline' : 'No access');
      away.hidden = error.code !== 'offline';
      if (!shown) await refresh();
      await new Promise((done) => { setTimeout(done, 1000); });
    }
  }
}

function switchTheme() {
  const isDark = (localStorage.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light')) === 'dark';
  document.documentElement.style.colorScheme = localStorage.theme = isDark ? 'light' : 'dark';
}

document.documentElement.style.colorScheme = localStorage.theme ?? '';
document.querySelector('#theme').addEventListener('click', switchTheme);
document.querySelector('#ask').addEventListener('click', () => keys.showModal());
keys.addEventListener('click', () => keys.close());
find.addEventListener('input', () => {
  session.find = find.value;
  if (route().page === board) refresh();
  else location.hash = '#/';
});
history.scrollRestoration = 'manual';
addEventListener('hashchange', refresh);
// Another tab has been opened with a new token.
addEventListener('storage', ({ key }) => {
  if (key !== 'token') return;
  session.version = 0;
  waiting.abort();
});
listenToKeys();
follow();
