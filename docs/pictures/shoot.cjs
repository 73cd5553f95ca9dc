// Photographs the served board, and a screen that tmux captured. ALL=1 takes every page, light and dark.
const { execSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { chromium } = require('playwright-core');

const [served, screen, out] = process.argv.slice(2);
const COLOURS = { 1: '#ff8787', 2: '#5bd097', 3: '#efb44f', 6: '#7cc7ee' };

/** Runs in the page: a cell for each character, styled as its escape sequences say. */
function paint([captured, colours]) {
  const pane = document.body.appendChild(document.createElement('pre'));
  pane.style.cssText = 'display:inline-block;margin:0;padding:18px 12px;background:#14151a;font:14px/18px "JetBrains Mono",monospace;font-variant-ligatures:none';
  let pen = {};
  captured.trimEnd().split(/\x1b\[([\d;]*)m/).forEach((part, place) => {
    if (place % 2) {
      for (const code of part.replace(/38;5;/, '3').split(';').map(Number)) {
        pen = code === 0 ? {} : code >= 30 && code <= 39 ? { ...pen, colour: colours[code - 30] } : { ...pen, [code]: true };
      }
      return;
    }
    const ink = pen.colour ?? (pen[2] ? '#868b98' : '#e9e9ee');
    for (const letter of part) {
      const cell = pane.appendChild(letter === '\n' ? new Text(letter) : document.createElement('span'));
      cell.textContent = letter;
      if (cell.style) cell.style.cssText = `display:inline-block;width:1ch;color:${pen[7] ? '#14151a' : ink};${pen[7] ? `background:${ink};box-shadow:1px 0 ${ink};` : ''}font-weight:${pen[1] ? 700 : 400}`;
    }
  });
}

async function main() {
  const browser = await chromium.launch({ executablePath: execSync('command -v chromium').toString().trim() });
  const page = await browser.newPage({ viewport: { width: 1280, height: 700 }, deviceScaleFactor: 1.5, reducedMotion: 'reduce' });
  const shots = [['board', '', 'light', 870], ['review', 'spec/discount-codes', 'light', 1330]];
  if (process.env.ALL) {
    shots.push(['dark', '', 'dark', 700], ['review-dark', 'spec/gift-cards', 'dark', 700], ['grill', 'spec/reading-groups', 'light', 700]);
    shots.push(['stopped', 'spec/faster-covers', 'light', 800], ['running', 'spec/search-by-isbn', 'dark', 700], ['plan', 'plan', 'light', 600]);
    shots.push(...['', 'spec/discount-codes', 'spec/faster-covers', 'stats'].map((route, place) => [`phone-${place}`, route, 'light', place === 1 ? 1900 : 800, 390]));
    shots.push(...['graph', 'map', 'breaker', 'stats'].map((name) => [name, name, 'light', 700]));
  }
  for (const [name, route, colorScheme, height, width = 1280] of shots) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height });
    await page.goto(`${JSON.parse(readFileSync(served, 'utf8')).board_url}#/${route}`);
    await page.waitForSelector('main > *');
    if (name === 'review') {
      await page.locator('.added', { hasText: 'raise ValueError' }).getByRole('button').click();
      await page.keyboard.type('Refuse a negative code too, and test both.');
      await page.evaluate(() => scrollTo(0, 0));
    }
    await page.waitForTimeout(400);
    await page.screenshot({ path: `${out}/${name}.png` });
  }
  await page.goto('about:blank');
  await page.evaluate(paint, [readFileSync(screen, 'utf8'), COLOURS]);
  await page.locator('pre').screenshot({ path: `${out}/terminal.png` });
  await browser.close();
}

main();
