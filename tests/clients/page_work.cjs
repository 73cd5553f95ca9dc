// Scenarios in which a person does a day's work from the page. tests/cli/page.rs builds each factory.
const assert = require('node:assert/strict');
const { writeFileSync } = require('node:fs');
const { cli, goTo, openSpec, press, sees, withOwnServer } = require('./page_steps.cjs');

async function say(page, field, words) {
  await page.locator(`textarea[data-key=${field}]:not([readonly])`).fill(words);
  await page.keyboard.press('Enter');
}

async function work(page) {
  await openSpec(page, 'a');
  await press(page, 'Run, tests first');
  await sees(page, '.added', 'double 3');
  await press(page, 'Approve tests');
  await sees(page, '#toast', 'approved the tests of a');

  await withOwnServer(async (server) => {
    const tab = await page.context().newPage();
    await tab.goto(`${await server.start()}#/spec/a`);
    await press(tab, 'Run');
    await sees(tab, '.log[open]', 'thinking');
    await tab.close();
  });
  await page.locator('[data-key=reason]').fill('Ask me');
  writeFileSync(`${process.env.SHARED}/go`, '');
  await sees(page, '.log[open]', 'still thinking');
  await press(page, 'Cancel the run');
  await sees(page, '.stop', 'interrupted');
  assert.equal(await page.locator('[data-key=reason]').inputValue(), 'Ask me');

  await press(page, 'Run');
  await page.locator('[data-key=tell]:enabled').waitFor();
  await page.locator('[data-key=reason]').focus();
  await page.keyboard.press('End');
  await page.keyboard.type(' first\n');
  await sees(page, '.asked', 'Which numbers?');
  await say(page, 'answer', 'Whole numbers');
  await press(page, 'Run');
  await press(page, 'Accept');
  await sees(page, '#toast', 'accepted a, as commit');
}

async function grill(page) {
  await openSpec(page, 'idea');
  for (const word of ['Who decides', 'problem', 'scope', 'review', 'riskiest', 'smallest']) {
    await sees(page, '.asked', word);
    await say(page, 'answer', `Settled: ${word}`);
  }
  await page.locator('[data-key=run]').waitFor();
  assert.equal(JSON.parse(cli('show idea --json')).decisions[0], 'Owner: Settled: Who decides');
}

async function plan(page) {
  await page.getByRole('link', { name: 'Plan something' }).click();
  await say(page, 'idea', 'Add double, half and quadruple.');
  await sees(page, 'h1', 'What is half of an odd number?');
  await goTo(page, '');
  await sees(page, 'h1', '1 plan needs you');
  await page.locator('.row', { hasText: 'odd number' }).click();
  await sees(page, '.option', /rounded down.*Recommended/);
  await page.locator('.option', { hasText: 'It is an error.' }).click();

  await press(page.locator('.answers li', { hasText: 'Fractions' }), 'Change');
  await say(page, 'answer', 'Big numbers');
  await sees(page, '.answers li', 'Big numbers');
  await press(page, 'They are right');
  await sees(page, '.chain li', /Add half.*after double.*sh check.sh half/);
  assert.equal(cli('scan --json').trim(), '[]');
  await press(page, 'Approve the plan');
  await sees(page, 'h1', '3 specs written');
}

module.exports = { grill, plan, work };
