// Takes a spec down the line with the official MCP client, and prints the tools and each result.
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');

async function main() {
  const client = new Client({ name: 'test', version: '1' });
  const server = { command: 'loop-factory', args: ['--actor', 'human', 'mcp'], env: process.env };
  await client.connect(new StdioClientTransport(server));
  const tools = (await client.listTools()).tools.map((tool) => tool.name).sort();
  const results = [];
  for (const [name, input] of JSON.parse(process.argv[2])) {
    const result = await client.callTool({ name, arguments: input });
    results.push({ isError: result.isError === true, ...result.structuredContent });
  }
  await client.close();
  console.log(JSON.stringify({ tools, results }));
}

main();
