import { once } from "node:events";
import { createServer } from "node:http";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { ADVICE } from "../support/scripts.js";
import { toolServer } from "../support/tool-server.js";

/** The test tools over HTTP. */
async function serveTools() {
  const [effects, keys] = [[], new Set()];
  const server = createServer(async (request, response) => {
    keys.add(request.headers.authorization);
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await toolServer((effect) => effects.push(effect)).connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return {
    effects,
    keys,
    db: { url: `http://127.0.0.1:${server.address().port}`, headers: { authorization: "Bearer t" } },
  };
}

const configWith = (db, fields) => ({
  mcp_servers: { db },
  routes: { coder: { executor: "chat/small", advisors: [{ model: "messages/big", mcp_servers: ["db"], ...fields }] } },
});
const use = (tool) => ({ call: `db__${tool}`, input: { table: "orders" } });

test("an advisor can use read-only tools and no others, and their results are redacted", async () => {
  const { db, effects, keys } = await serveTools();
  const big = (seen) => (seen.results.length ? ADVICE : ["Let me look.", use("peek"), use("drop")]);
  const { talk, upstream, turns } = await startGateway({ config: configWith(db), models: { big } });
  await talk("chat", { model: "coder" }).say("Go.");
  const [first, second] = upstream.requestsTo("big");
  expect(first.tools).toEqual(["db__peek", "db__env", "db__flood", "db__crash"]);
  expect([effects, [...keys]]).toEqual([["peek orders"], ["Bearer t"]]);
  expect(second.results).toEqual([
    "orders has 3 rows; db_password=[redacted]",
    expect.stringContaining("no such tool"),
  ]);
  const [turn] = await turns();
  expect(turn.consultations.map(({ advice }) => advice)).toEqual([ADVICE]);
  expect(turn.iterations.filter(({ type }) => type === "advisor_message")).toHaveLength(2);
});

test("an advisor that keeps looking is stopped at its cap, and still advises", async () => {
  const { db, effects } = await serveTools();
  const big = (seen) => (seen.toolChoice === "none" ? ADVICE : [use("peek"), use("peek")]);
  const { talk, upstream } = await startGateway({ config: configWith(db, { max_tool_calls: 3 }), models: { big } });
  await talk("chat", { model: "coder" }).say("Go.");
  expect(effects).toHaveLength(3);
  expect(upstream.requestsTo("small").at(-1).has(ADVICE)).toBe(true);
});

test("a tool server that can't start fails the consultation and not the request", async () => {
  const { talk, turns } = await startGateway({ config: configWith({ command: "no-such-program" }) });
  expect((await talk("chat", { model: "coder" }).say("Go.")).texts).toEqual(["Asking.", "Answer."]);
  expect((await turns())[0].consultations).toMatchObject([
    { status: "error", cause: expect.stringContaining("MCP server db") },
  ]);
});
