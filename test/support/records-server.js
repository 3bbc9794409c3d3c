// An MCP server written by hand, since the SDK would round its integers. Its tool `find` echoes the text of the call.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const FOUND = "7310945826104857603";
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const range = { type: "array", prefixItems: [{ type: "string" }, { type: "integer" }], items: false };
const schema = { type: "object", properties: { order: { type: "integer" }, range } };

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "db", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "find", inputSchema: schema, outputSchema: schema }] }),
  "tools/call": (_, text) => ({
    content: [
      { type: "text", text: /"arguments":(\{.*?\})/.exec(text)[1] },
      { type: "image", mimeType: "image/png", data: PNG },
    ],
    structuredContent: { order: "FOUND", range: ["a", 1] },
  }),
};

/** The answer to one message, unless that is a notification. */
export function answerTo(text) {
  const { id, method, params } = JSON.parse(text);
  if (id === undefined) return undefined;
  return JSON.stringify({ jsonrpc: "2.0", id, result: RESULTS[method]?.(params, text) ?? {} }).replace(
    '"FOUND"',
    FOUND,
  );
}

const program = fileURLToPath(import.meta.url);
export const recordsServerConfig = { command: process.execPath, args: [program] };

if (process.argv[1] === program) {
  for await (const line of createInterface({ input: process.stdin })) if (answerTo(line)) console.log(answerTo(line));
}
