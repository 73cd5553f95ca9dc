// Chooses the page from the URL, and draws it again whenever the factory changes.

import { call } from './api.js';
import { board } from './board.js';
import { empty, ticked } from './dom.js';
import { graph } from './graph.js';
import { listenToKeys } from './keys.js';
import { breaker, map, stats } from './reports.js';
import { review } from './review.js';

const PAGES = { '': board, spec: review, graph, map, breaker, stats };
const [main, find, link, toast] = ['main', '#find', '#link', '#toast'].map((name) => document.querySelector(name));
const session = { version: 0, edition: 0, running: [], may_act: false, limit: 50, find: '', refresh, tell };
let [turn, drawn, drawnAt, fade] = [0, '', null, 0];

function route() {
  const [, name = '', argument = ''] = location.hash.split('/');
  return { name, page: PAGES[name] ?? board, argument: decodeURIComponent(argument) };
}

function tell(message) {
  toast.replaceChildren(...ticked(message));
  toast.hidden = false;
  clearTimeout(fade);
  fade = setTimeout(() => { toast.hidden = true; }, 6000);
}

async function refresh() {
  const [mine, { name, page, argument }] = [++turn, route()];
  const data = await page.load(argument, session).catch((error) => ({ error }));
  const state = JSON.stringify([location.hash, data, data.error?.message, session.may_act]);
  if (mine !== turn || state === drawn) return;
  const [isNewPage, focused] = [drawnAt !== location.hash, document.activeElement];
  const opened = new Map([...main.querySelectorAll('details[data-key]')].map((each) => [each.dataset.key, each.open]));
  [drawn, drawnAt] = [state, location.hash];
  main.replaceChildren(data.error ? empty(data.error.message, ticked(data.error.hint ?? '')) : page.draw(data, session));
  for (const each of document.querySelectorAll('nav a')) each.ariaCurrent = each.hash === `#/${name === 'spec' ? '' : name}` ? 'page' : null;
  if (isNewPage) return scrollTo(0, 0);
  // What a person has opened, and where they are typing, outlast a redraw.
  for (const each of main.querySelectorAll('[data-key]')) {
    if (opened.has(each.dataset.key)) each.open = opened.get(each.dataset.key);
    if (each.dataset.key !== focused?.dataset.key) continue;
    each.focus({ preventScroll: true });
    each.setSelectionRange?.(focused.selectionStart, focused.selectionEnd);
  }
}

function showLink(tone, words) {
  link.className = `status ${tone}`;
  link.textContent = words;
}

const untilVisible = () => new Promise((done) => (document.hidden ? document.addEventListener('visibilitychange', done, { once: true }) : done()));

async function follow() {
  for (;;) {
    // A browser has few connections for each site, so a hidden tab holds none.
    await untilVisible();
    try {
      const before = { ...session };
      Object.assign(session, await call(`/pulse?after=${session.version}`));
      document.querySelector('#name').textContent = session.name;
      document.title = `${session.name} · loop-factory`;
      showLink(...(session.may_act ? ['good', 'Live'] : ['warn', 'Read only']));
      const { page, argument } = route();
      if (before.version === 0 || before.edition !== session.edition || page.isLive?.(argument, session)) await refresh();
    } catch (error) {
      showLink('bad', error.code ? 'No access' : 'Offline');
      session.version = 0;
      if (!drawn) await refresh();
      await new Promise((done) => { setTimeout(done, 2000); });
    }
  }
}

function switchTheme() {
  const isDark = (localStorage.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light')) === 'dark';
  document.documentElement.style.colorScheme = localStorage.theme = isDark ? 'light' : 'dark';
}

document.documentElement.style.colorScheme = localStorage.theme ?? '';
document.querySelector('#theme').addEventListener('click', switchTheme);
document.querySelector('#ask').addEventListener('click', () => document.querySelector('#keys').showModal());
find.addEventListener('input', () => {
  session.find = find.value;
  if (route().page === board) refresh();
  else location.hash = '#/';
});
addEventListener('hashchange', refresh);
listenToKeys();
follow();
