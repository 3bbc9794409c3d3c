import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { expect, onTestFinished, test } from "vitest";
import { serveAdvisor } from "../../src/mcp/advisor-server.ts";
import { CLI, until, workspace } from "../support/cli.js";
import { providersOf, startGateway, startUpstream } from "../support/gateway.js";
import { ADVICE } from "../support/scripts.js";

const SECRET = `ghp_${"a1B2c3".repeat(6)}`;
const coder = { executor: "chat/small", advisors: [{ model: "messages/big" }] };
const consult = (client, input = { prompt: "Where do I start?" }, options = undefined) =>
  client.callTool({ name: "consult_advisor", arguments: input }, undefined, options);
const advised = { content: [{ type: "text", text: ADVICE }], isError: false };
const failed = (text) => ({ content: [{ type: "text", text: expect.stringContaining(text) }], isError: true });

async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

async function start(route, models) {
  const config = { models: { big: { price: { input: 5, output: 25 } } }, routes: { coder: { ...coder, ...route } } };
  const gateway = await startGateway({ config, models });
  async function open() {
    const [ours, theirs] = InMemoryTransport.createLinkedPair();
    const server = await serveAdvisor(gateway.engine, gateway.engine.routes.get("coder"), ours, "1");
    return Object.assign(await connect(theirs), { server });
  }
  return { ...gateway, open };
}

test("the official client consults over stdio, and is offered nothing that approves", async () => {
  const upstream = await startUpstream();
  const { folder } = workspace({ providers: providersOf(upstream), routes: { coder, other: coder } });
  const args = [CLI, "mcp", "--route", "coder"];
  const client = await connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: folder, env: { HOME: folder }, stderr: "ignore" }),
  );
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["consult_advisor", "review_plan"]);
  expect(await consult(client, { prompt: "Why slow?", context: `TOKEN=${SECRET} select 1` })).toEqual(advised);
  const plan = { task: "Tidy up", plan: "1. Drop the table", context: SECRET };
  expect(await client.callTool({ name: "review_plan", arguments: plan })).toEqual(advised);

  expect(upstream.requests.map(({ model }) => model)).toEqual(["big", "big"]);
  const [first, second] = upstream.requests;
  expect(["Why slow?", "select 1", SECRET].map(first.has)).toEqual([true, true, false]);
  expect([plan.task, plan.plan, SECRET].map(second.has)).toEqual([true, true, false]);
});

test("the server exits when its input ends, with nothing but the protocol on its output", async () => {
  const running = workspace({ routes: { demo: { executor: "demo/executor", advisors: [{}] } } }).start("mcp");
  running.child.stdin.end();
  expect(await running.exited).toMatchObject({ code: 0, out: "" });
});

test("one server's calls share a budget, even at once, and the next server has its own", async () => {
  const { open, upstream } = await start({ budget: { consultations: 2 } });
  const client = await open();
  const results = await Promise.all([consult(client), consult(client), consult(client)]);
  expect(results.filter(({ isError }) => isError)).toEqual([failed("advisor_budget_exceeded")]);
  expect(upstream.requests).toHaveLength(2);
  expect(await consult(await open())).toEqual(advised);
});

test("a call is in the ledger under its route, with no key and no estimate of a saving", async () => {
  const { open, turns } = await start();
  await consult(await open());
  const [turn] = await turns();
  expect(turn).toMatchObject({
    api: "mcp",
    route: "coder",
    cost_usd: 0.01,
    iterations: [{ type: "advisor_message" }],
    consultations: [{ model: "messages/big", advice: ADVICE }],
  });
  expect([turn.key, turn.advisor_only_cost_usd]).toEqual([undefined, undefined]);
});

test("a failing advisor gives way to its fallback, and then to an error result", async () => {
  const advisors = [{ model: "chat/gone", fallbacks: ["messages/big"] }];
  const { open, upstream } = await start({ advisors });
  const client = await open();
  expect(await consult(client)).toEqual(advised);
  upstream.models.big = () => ({ status: 401, message: "bad key" });
  expect(await consult(client)).toEqual(failed("advisor_request_failed"));
});

test("an empty prompt costs nothing", async () => {
  const { open, upstream } = await start();
  expect(await consult(await open(), { prompt: " " })).toEqual(failed("prompt"));
  expect(upstream.requests).toEqual([]);
});

test("closing hangs up on the advisor, and waits for the ledger", async () => {
  const { open, upstream, turns } = await start({}, { big: () => ({ wait: 60_000, parts: [ADVICE] }) });
  const client = await open();
  const calling = consult(client).catch(() => {});
  await until(() => upstream.requests.length);
  await Promise.all([client.server.close(), calling]);
  expect(await turns()).toMatchObject([{ status: "aborted" }]);
  expect(await upstream.requests[0].finished).toBe(false);
});

test("a route with no advisor is refused", async () => {
  const { open } = await start({ advisors: [] });
  await expect(open()).rejects.toThrow("has no advisor");
});
