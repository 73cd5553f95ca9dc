// What the page's scenarios share: the command line, a second server, and finding things on the page.
const { execSync, spawn } = require('node:child_process');
const { once } = require('node:events');

const cli = (line) => execSync(`loop-factory ${line}`, { stdio: 'pipe' }).toString();
const cardIn = (page, state, id) => page.locator(`[data-state=${state}] [data-key="card ${id}"]`);
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
const sees = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const goTo = (page, route) => page.evaluate((hash) => { location.hash = hash; }, `#/${route}`);

async function openSpec(page, id) {
  await goTo(page, `spec/${id}`);
  await sees(page, 'header .id', `/${id}.md`);
}

/** Gives a scenario a server of its own, which it may stop and start again on the same port. */
async function withOwnServer(scenario) {
  let child;
  let port = 0;
  const server = {
    async start() {
      child = spawn('loop-factory', ['serve', '--json', '--port', port], { stdio: ['ignore', 'pipe', 'inherit'] });
      const { board_url: url } = JSON.parse(await once(child.stdout, 'data'));
      ({ port } = new URL(url));
      return url;
    },
    async stop() {
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
  };
  try {
    await scenario(server);
  } finally {
    await server.stop();
  }
}

module.exports = { cardIn, cli, goTo, openSpec, press, sees, withOwnServer };
