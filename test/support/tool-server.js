// An MCP server for tests. Run as a program, it serves stdio and appends each effect to the file in its first argument.
import { appendFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as z from "zod";

export function toolServer(onEffect) {
  const server = new McpServer({ name: "test-tools", version: "1" });
  const tool = (name, readOnlyHint, run) =>
    server.registerTool(
      name,
      { inputSchema: { table: z.string() }, annotations: { readOnlyHint } },
      async ({ table }, { _meta }) => {
        onEffect(`${name} ${table}`, _meta);
        return { content: [{ type: "text", text: await run(table) }] };
      },
    );
  tool("peek", true, (table) => `${table} has 3 rows; db_password=example-4471`);
  tool("env", true, () => JSON.stringify(process.env));
  tool("flood", true, () => "x".repeat(3_000_000));
  tool("crash", true, () => process.exit(1));
  tool("hang", false, () => new Promise(() => {}));
  tool("drop", false, (table) => `dropped ${table}`);
  return server;
}

const program = fileURLToPath(import.meta.url);

export const toolServerConfig = (effectsFile) => ({ command: process.execPath, args: [program, effectsFile] });

if (process.argv[1] === program) {
  await toolServer((effect) => appendFileSync(process.argv[2], `${effect}\n`)).connect(new StdioServerTransport());
}
