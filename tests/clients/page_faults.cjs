// Scenarios in which the page could mislead a person, or lose what they typed. tests/cli/page.rs builds each factory.
const assert = require('node:assert/strict');
const { execSync } = require('node:child_process');
const { readFileSync, writeFileSync } = require('node:fs');
const { cardIn, cli, goTo, openSpec, press, sees, withOwnServer } = require('./page_steps.cjs');

const fileNamed = (page, path) => page.locator(`[data-path="${path}"]`);
const paths = (page) => page.locator('.file summary code').allTextContents();
const stateOf = (id) => JSON.parse(cli(`show ${id} --json`)).state;

function editSpec(id, from, to) {
  const path = `factory/specs/review/${id}.md`;
  writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
}

async function comments(page) {
  await openSpec(page, 'a');
  assert.deepEqual(await paths(page), ['lib.sh', 'long.txt', 'tests/double.sh', 'zz.txt', 'Cargo.lock']);
  assert.match(await fileNamed(page, 'Cargo.lock').innerText(), /lockfile\s*\+40,000/);
  assert.equal(await fileNamed(page, 'Cargo.lock').locator('.line').count(), 0);
  await fileNamed(page, 'long.txt').locator('summary').click();
  await fileNamed(page, 'long.txt').locator('.added').nth(699).waitFor();
  await sees(page, '.added .code-function', 'wipe');
  await sees(page, '.unpinned:has(+ .probe)', 'wipe() {');

  await fileNamed(page, 'zz.txt').getByLabel('Comment on line 1').click();
  await page.keyboard.type('No markup.');
  await fileNamed(page, 'lib.sh').getByLabel('Comment on line 8').click();
  await page.keyboard.type('Never force it.\nAsk first');
  // An edit that moves the diff down the page, while the caret is in the middle of a word.
  await page.keyboard.press('ArrowLeft');
  editSpec('a', '- It works.', '- It works.\n- It flies.');
  await sees(page, '.criteria', 'It flies');
  await page.keyboard.type('t.');
  await page.keyboard.press('Delete');
  editSpec('a', '\n- It flies.', '');
  await page.locator('[data-key=reason]').fill('Nearly.');
  await press(page, 'Reject');
  await sees(page, '#toast', 'sent a back');
  await page.locator('.comment').first().waitFor({ state: 'detached' });
}

async function typedThenAccept(page) {
  await openSpec(page, 'a');
  await page.locator('[data-key=reason]').fill('Second thoughts');
  await press(page, 'Accept');
  await press(page, 'Go back');
  assert.deepEqual([stateOf('a'), await page.locator('[data-key=reason]').inputValue()], ['review', 'Second thoughts']);
  await press(page, 'Accept');
  await press(page, 'Discard it and accept');
  await sees(page, '#toast', 'accepted a, as commit');
}

async function stopped(page) {
  const runs = JSON.parse(readFileSync('../runs.json', 'utf8'));
  const plain = (text) => text.replaceAll('`', '');
  for (const { id, reason, hint } of runs) {
    await openSpec(page, id);
    assert.equal(await page.locator('.advice span').textContent(), plain(hint));
    assert.match(hint, { 'red-base': /doctor --rehearse/, 'no-set-up': /`setup`/ }[id] ?? /reject/);
    assert.ok((await page.locator('.cause').textContent()).endsWith(plain(reason.split('\n')[0])), reason);
    const log = await page.locator('.log pre').innerText();
    assert.equal(log.trim(), cli(`runs logs ${id}`).trim());
    assert.match(log, id === 'halted' ? /make/ : /first line\n.*second line/);
    assert.equal(await page.locator('.primary[data-key=run]').count(), 0, `${id} would only fail again`);
  }
}

async function breaker(page) {
  const step = (body) => fetch(new URL('/api/run/check_step', page.url()), { method: 'POST', body: JSON.stringify(body) });
  for (let run = 0; run < 5; run += 1) {
    for (let repeat = 0; repeat < 3; repeat += 1) await step({ run_id: `stuck-${run}`, tool: 'deploy', error: 'denied' });
    cli(`breaker reset stuck-${run}`);
  }
  for (let run = 0; run < 200; run += 1) await step({ run_id: `clean-${run}`, tool: 'read' });
  await goTo(page, 'breaker');
  await sees(page, '.tile', /^7loops caught/);
  const rows = page.locator('section', { hasText: 'What repeated' }).locator('tr:has(td)');
  assert.deepEqual([await rows.count(), await rows.locator('a').allTextContents()], [7, ['halted', 'halted']]);
  assert.equal(await page.getByText('round in circles').count(), 0);
}

async function slipped(page) {
  await openSpec(page, 'red');
  await press(page, 'Accept');
  await sees(page, '.refusal', 'with the current branch merged in');
  await goTo(page, '');
  await sees(page, '[data-key="card lost"].good', 'proven');
  execSync(`git branch -D ${JSON.parse(cli('show lost --json')).run.branch}`);
  await sees(page, '[data-key="card lost"].bad', 'branch lost');
  editSpec('edited', 'It works.', 'It flies.');

  for (const [id, words] of [['red', 'red once merged'], ['edited', 'intent changed'], ['lost', 'branch lost']]) {
    await goTo(page, '');
    await sees(page, `[data-key="card ${id}"].bad`, words);
    await openSpec(page, id);
    await sees(page, '.banner.bad', words);
    assert.equal(await page.locator('.banner.good, .primary[data-key=accept]').count(), 0);
  }
  assert.deepEqual(await paths(page), []);
  await openSpec(page, 'good');
  await sees(page, '.banner.good', 'Proven');
}

async function cycle(page) {
  await goTo(page, '');
  await sees(page, '.chip', '2 to mend');
  await sees(page, '.row', /in a cycle.*Title of hen.*wait for each other/);
}

async function checkoutDiff(page) {
  await openSpec(page, 'good');
  await press(page, 'Accept');
  await sees(page, '#toast', 'accepted good, as commit');
  await openSpec(page, 'mine');
  assert.deepEqual(await paths(page), ['breaks-red', 'mine.txt']);
}

async function movedOn(page) {
  await openSpec(page, 's2');
  cli('dispatch s2 --stage');
  await page.locator('[data-key=reason]').fill('Half a');
  cli('archive s2 --accepted');
  await sees(page, 'header .tag', 'archive');
  await page.keyboard.type(' sentence, 2 parts');
  assert.equal(await page.getByLabel('Not sent').inputValue(), 'Half a sentence, 2 parts');
}

async function phone(page) {
  const wide = page.viewportSize();
  await page.setViewportSize({ width: 360, height: 640 });
  const row = await page.locator('.row', { hasText: 'Title of waits' }).boundingBox();
  assert.ok(row.y + row.height < 640, `what needs a person is ${row.y} px down`);
  await press(page, 'Keys');
  await press(page, 'Close');
  await page.locator('dialog').waitFor({ state: 'hidden' });
  for (const [route, part] of [['', '.columns'], ['spec/waits', '.file'], ['plan', '.idea'], ['stats', '.weeks']]) {
    await goTo(page, route);
    await page.locator(part).waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, route);
  }
  const linesOfLabels = await page.locator('.weeks small').evaluateAll((labels) => labels.map((label) => label.getClientRects().length));
  assert.deepEqual(linesOfLabels, Array(12).fill(1));
  await page.setViewportSize(wide);
}

async function back(page) {
  await goTo(page, '');
  await cardIn(page, 'inbox', 's40').scrollIntoViewIfNeeded();
  const before = await page.evaluate(() => scrollY);
  await cardIn(page, 'inbox', 's40').click();
  await sees(page, 'header h1', 'Title of s40');
  await page.goBack();
  await page.locator('.columns').waitFor();
  assert.ok(before > 1000);
  assert.equal(await page.evaluate(() => scrollY), before);
}

async function newTab(page) {
  const tab = await page.context().newPage();
  await tab.goto(new URL('/#/spec/s1', page.url()).href);
  await press(tab, 'Dispatch');
  await sees(tab, '#toast', 'dispatched s1');
  await tab.close();
}

const restart = (page) => withOwnServer(async (server) => {
  const [tab, other] = [await page.context().newPage(), await page.context().newPage()];
  const oldUrl = await server.start();
  await tab.goto(`${oldUrl}#/spec/waits`);
  await tab.locator('[data-key=reason]').fill('Typed before the restart');
  await server.stop();
  await tab.locator('#away').waitFor();
  await press(tab, 'Reject');
  await sees(tab, '.refusal', 'does not answer');

  const newUrl = await server.start();
  await sees(tab, '.hint', 'It is new at each start');
  for (const url of [newUrl, oldUrl]) {
    await other.goto(url);
    await sees(other, '#link', 'Live');
  }
  await tab.locator('#away').waitFor({ state: 'hidden' });
  await tab.locator('.refusal').waitFor({ state: 'detached' });
  await tab.reload();
  await press(tab, 'Reject');
  await sees(tab, '#toast', 'sent waits back');
  assert.deepEqual(JSON.parse(cli('show waits --json')).rejections, ['Typed before the restart']);
});

module.exports = { back, breaker, checkoutDiff, comments, cycle, movedOn, newTab, phone, restart, slipped, stopped, typedThenAccept };
