import { expect, test, vi } from "vitest";
import { statusText } from "../../src/clients/claude-code/status-text.ts";
import { ADVICE, callsOnce, coder } from "../support/agents.js";
import { startGateway } from "../support/gateway.js";

const usage = { input: 9000, output: 1000 };

async function start(route, { name = "one", wait } = {}) {
  const small = (seen) => ({ parts: [callsOnce("advisor")(seen)].flat(), usage });
  const gateway = await startGateway({
    config: coder(route),
    models: { small, big: () => ({ parts: [ADVICE], usage, wait }) },
  });
  const [mine, theirs] = await Promise.all(
    ["a", "b"].map(async (name) => (await gateway.admin("/keys", { name })).body.key),
  );
  const read = (key = mine) =>
    gateway.json(`/v1/conversations/${encodeURIComponent(name)}`, undefined, {
      headers: { authorization: `Bearer ${key}` },
    });
  const chat = gateway.talk("chat", { model: "coder", key: mine, headers: { "x-conferee-conversation": name } });
  return { chat, read, theirs, line: async () => statusText("coder", (await read()).body) };
}

test("a consultation shows while it is under way, to its own key alone", async () => {
  let release;
  const { chat, read, theirs, line } = await start({}, { wait: new Promise((resolve) => (release = resolve)) });
  const replying = chat.say("Go.");
  await vi.waitUntil(async () => (await read()).body.consulting, 10_000);
  expect(await line()).toBe("coder · $0.00\nConsulting messages/big on the executor's question…");
  expect((await read(theirs)).status).toBe(404);
  release();
  await replying;
  expect((await read()).body).toMatchObject({
    cost_usd: 0.07,
    advisor_cost_usd: 0.05,
    consultations: [{ trigger: "executor", status: "ok", advice: ADVICE }],
    budget: null,
    consulting: false,
  });
  expect(await line()).toBe(`coder · $0.070 (advice $0.050)\nAdvice on the executor's question: ${ADVICE}`);
  expect((await read(theirs)).status).toBe(404);
});

test("a spent budget shows, under a long name with a slash in it", async () => {
  const { chat, read, line } = await start({ budget: { consultations: 1 } }, { name: `a/b ${"c".repeat(150)}` });
  for (const words of ["One.", "Two."]) await chat.say(words);
  expect((await read()).body).toMatchObject({
    consultations: [{ status: "ok" }, { status: "error", error: "budget_exceeded" }],
    budget: { consultations: 1, exhausted: true },
  });
  expect(await line()).toContain("budget spent");
});

test("a handover shows", async () => {
  const { chat, line } = await start({ handover: { plan_first: true } });
  await chat.say("Go.", { tools: [{ type: "function", function: { name: "Edit", parameters: { type: "object" } } }] });
  expect(await line()).toContain("messages/big starts this task");
});

test("a route that hides its advice hides it here too", async () => {
  const { chat, read } = await start({ show_advice: false });
  await chat.say("Go.");
  expect((await read()).body.consultations).toEqual([{ trigger: "executor", model: "messages/big", status: "ok" }]);
});

test("a conversation is found by a name that its client sent as UTF-8", async () => {
  const gateway = await startGateway({ config: coder({}) });
  const headers = { "x-conferee-conversation": Buffer.from("café").toString("latin1") };
  await gateway.talk("chat", { model: "coder", headers }).say("Go.");
  expect((await gateway.json(`/v1/conversations/${encodeURIComponent("café")}`)).status).toBe(200);
});
