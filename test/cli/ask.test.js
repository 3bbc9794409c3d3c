import { expect, test } from "vitest";
import { until, workspace } from "../support/cli.js";
import { providersOf, startUpstream } from "../support/gateway.js";
import { ADVICE } from "../support/scripts.js";

const HOSTILE = "a\u001b]0;b\u0007\u009b2J\u202ec";
const CONTROL = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u;
const price = { input: 10, output: 100 };

async function start(models) {
  const upstream = await startUpstream(models);
  const space = workspace({
    providers: providersOf(upstream),
    models: { small: { price }, big: { price } },
    routes: { coder: { executor: "chat/small", advisors: [{ model: "messages/big" }] } },
  });
  function ask(input, ...args) {
    const running = space.start("ask", ...args);
    running.child.stdin.end(input);
    return Object.assign(running.exited, { running });
  }
  return { upstream, space, ask };
}

test("the answer goes to standard output, and a route's advice and the cost to standard error", async () => {
  const { upstream, ask } = await start({ big: () => ({ parts: [HOSTILE], usage: { input: 1000, output: 200 } }) });
  const { code, out, err } = await ask("select 1;\n", "Why", "slow?");
  expect({ code, out }).toEqual({ code: 0, out: "Asking.\n\nAnswer.\n" });
  expect(err).toBe("\nAdvice from messages/big:\n│ a]0;b2Jc\n\nchat/small, 1 consultation, $0.0355\n");
  expect(upstream.requests[0].parts.at(-1).text).toBe("select 1;\n\nWhy slow?");
});

test("JSON has the exact text with its control characters escaped, and an advisor sees the input", async () => {
  const { upstream, ask } = await start({ small: () => HOSTILE });
  const { out, err } = await ask("the log", "-m", "responses/small", "--advisor", "chat/big", "--consult", "--json");
  expect(out).not.toMatch(CONTROL);
  expect(JSON.parse(out)).toMatchObject({
    text: HOSTILE,
    executor: "responses/small",
    consultations: [{ model: "chat/big", advice: ADVICE }],
    cost_complete: true,
  });
  expect(err).toBe("");
  expect(upstream.requestsTo("big")[0].has("the log")).toBe(true);
});

test("an answer that breaks off is a failure, and what came of it is printable", async () => {
  const { ask } = await start({ small: () => ({ parts: [`${HOSTILE} `.repeat(50)], cutAfter: 2 }) });
  const { code, out, err } = await ask("", "-m", "chat/small", "Hi");
  expect(code).toBe(1);
  expect(out).toMatch(/^a]0;b.*\n$/);
  expect(out).not.toMatch(CONTROL);
  expect(err).toContain("broke off");
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("%s hangs up on the provider, and books the turn", async (signal, code) => {
  const { upstream, ask, space } = await start({ small: () => ({ wait: 60_000, parts: ["Late."] }) });
  const asking = ask("", "Hi");
  await until(() => upstream.requests.length);
  asking.running.child.kill(signal);
  expect(await asking).toMatchObject({ code, out: "" });
  expect(await upstream.requests[0].finished).toBe(false);
  expect(JSON.parse((await space.run("usage", "--json")).out).total.turns).toBe(1);
});

test.each([
  ["an unknown advisor", "Hi", ["--advisor", "nowhere/big"], 'Unknown model "nowhere/big"'],
  ["no prompt", " \n", [], "Give a prompt"],
  ["input that is not text", Buffer.from([0xff, 0xfe, 0x41]), [], "not UTF-8"],
])("%s is refused before anything is spent", async (_, input, args, message) => {
  const { upstream, ask } = await start();
  expect(await ask(input, ...args)).toEqual({ code: 1, out: "", err: expect.stringContaining(message) });
  expect(upstream.requests).toEqual([]);
});

test("a provider's error comes with the name of the model that failed", async () => {
  const { ask } = await start({ small: () => ({ status: 401, message: "bad key" }) });
  expect(await ask("", "Hi")).toMatchObject({ code: 1, err: "conferee: chat/small failed: bad key\n" });
});

test("a missing or unknown model comes with word that the folder has no config, only if it has none", async () => {
  const { run } = workspace();
  expect((await run("ask", "-m", "coder", "Hi")).err).toMatch(
    /Unknown model.*no conferee.yaml in this folder.*--config/,
  );
  expect((await run("ask", "Hi")).err).toMatch(/Give --model.*no conferee.yaml in this folder/);
  const { err } = await workspace({ routes: {} }).run("ask", "-m", "coder", "Hi");
  expect(err).toContain("Unknown model");
  expect(err).not.toContain("--config");
});
