// Uses the served board in Chromium as a person would. The arguments are its URL, and the scenarios.
const assert = require('node:assert/strict');
const { execSync } = require('node:child_process');
const { chromium } = require('playwright-core');
const { cardIn, cli } = require('./page_steps.cjs');

const [url, ...scenarios] = process.argv.slice(2);

async function review(page) {
  await page.getByText('2 to review').waitFor();
  const hostile = cardIn(page, 'inbox', 'markup');
  assert.equal(await hostile.locator('h3').textContent(), '<img src=x onerror="window.owned=1"><b>bold</b>');
  await hostile.click();
  await page.locator('.prose', { hasText: '<script>window.owned=1</script>' }).waitFor();
  assert.equal(await page.locator('main :is(img, script, a[href^=javascript])').count(), 0);
  await page.keyboard.press('Escape');

  cli('dispatch markup --stage');
  await cardIn(page, 'active', 'markup').waitFor();

  await cardIn(page, 'review', 'flagged').click();
  assert.match(await page.locator('.body > :first-child').textContent(), /ci-settings/);
  await page.keyboard.press('r');
  await page.keyboard.type('Leave CI');
  cli('new Meanwhile');
  await page.waitForResponse(/specs\/flagged/);
  await page.keyboard.type(' alone\n');
  await page.getByText('sent flagged back').waitFor();
  assert.deepEqual(JSON.parse(cli('show flagged --json')).rejections, ['Leave CI alone']);

  await page.keyboard.press('Escape');
  await page.keyboard.press('Escape');
  // Until the board shows the rejection, the first row is still that spec's.
  await cardIn(page, 'active', 'flagged').waitFor();
  await cardIn(page, 'review', 'good').waitFor();
  for (const key of ['j', 'Enter']) await page.keyboard.press(key);
  await page.locator('.criteria li', { hasText: /It works.*No test is named for it/ }).waitFor();
  await page.locator('.receipt', { hasText: /test -f done.*red without the change/ }).waitFor();
  await page.locator('.added', { hasText: '<i>new line</i>' }).waitFor();
  for (const key of ['a', 'Enter']) await page.keyboard.press(key);
  await page.getByText('accepted good, as commit').waitFor();

  for (const [key, heading] of [['2', 'Title of good'], ['4', 'runs watched'], ['5', '1 spec accepted']]) {
    await page.keyboard.press(key);
    await page.getByText(heading).waitFor();
  }
  await page.keyboard.press('3');
  await page.frameLocator('iframe').getByText('Keep the docs true').waitFor();
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  assert.notEqual(await background(), light);
  await page.keyboard.press('t');
  assert.equal(await background(), light);
}

async function many(page) {
  await page.getByText('9,950 more').waitFor();
  assert.equal(await page.locator('.card').count(), 50);
  await page.keyboard.type('/s7777');
  await cardIn(page, 'inbox', 's7777').waitFor();
  cli('dispatch s7777 --stage');
  await cardIn(page, 'active', 's7777').waitFor();
}

async function main() {
  const browser = await chromium.launch({ executablePath: execSync('command -v chromium').toString().trim() });
  const [page, faults] = [await (await browser.newContext()).newPage(), []];
  let loads = 0;
  page.on('load', () => { loads += 1; });
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  try {
    await page.goto(url);
    const known = { review, many, ...require('./page_faults.cjs'), ...require('./page_work.cjs') };
    for (const name of scenarios) await known[name](page);
    assert.deepEqual([faults, loads, await page.evaluate(() => window.owned), page.url().includes('token')], [[], 1, undefined, false]);
  } catch (error) {
    console.error(faults, (await page.locator('main').innerText()).slice(0, 2000));
    throw error;
  } finally {
    await browser.close();
  }
}

main();
