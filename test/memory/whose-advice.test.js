import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { ask, DIALECTS } from "../support/scripts.js";

const route = { executor: "chat/small", advisors: [{ model: "chat/big" }] };
const user = (content) => ({ role: "user", content });
const system = (content) => ({ role: "system", content });

/** The executor consults in answer to "Hi." alone, and always says `reply`. Each piece of advice has its number. */
async function start({ reply = () => "Hello.", budget } = {}) {
  let count = 0;
  const small = (seen) =>
    seen.tools.includes("advisor") && seen.parts.at(-1).text === "Hi." ? [ask(seen)] : reply(seen);
  const gateway = await startGateway({
    models: { small, big: () => `Advice ${++count}.` },
    config: { routes: { coder: { ...route, budget }, other: route } },
  });
  const prompt = () => gateway.upstream.requestsTo("small").at(-1);
  return {
    ...gateway,
    prompt,
    advice: () => prompt().parts.flatMap(({ text }) => text.match(/Advice \d+/) ?? []),
    lastTurn: async () => (await gateway.turns()).at(-1),
  };
}

const forUser = (api, name) => (api === "messages" ? { metadata: { user_id: name } } : { user: name });

test.each(DIALECTS)("two users who say the same each keep their own advice, on %s", async (api) => {
  const { talk, advice } = await start();
  const chats = ["alice", "bob"].map((name) => talk(api, { model: "coder", ...forUser(api, name) }));
  for (const chat of chats) await chat.say("Hi.");
  for (const [index, chat] of chats.entries()) {
    await chat.say("Go on.");
    expect(advice()).toEqual([`Advice ${index + 1}`]);
  }
});

test.each(["other", "chat/small"])(
  "the same words sent to %s neither take nor erase a route's advice",
  async (model) => {
    const { talk, advice } = await start();
    const [first, second] = [talk("chat", { model: "coder" }), talk("chat", { model })];
    await first.say("Hi.");
    await second.say("Hi.");
    await second.say("Go on.");
    expect(advice()).toEqual(model === "other" ? ["Advice 2"] : []);
    await first.say("Go on.");
    expect(advice()).toEqual(["Advice 1"]);
  },
);

test.each([{ model: "other" }, { model: "messages/small" }, { user: "bob" }])(
  "the advice behind a call is withheld from %j, and the miss is counted",
  async (change) => {
    const { talk, advice, lastTurn } = await start({ reply: () => [{ call: "read" }] });
    const chat = talk("chat", { model: "coder", tools: ["read"] });
    await chat.answer(await chat.say("Hi."), "the file", change);
    expect(advice()).toEqual([]);
    expect((await lastTurn()).restore_misses).toBe(1);
  },
);

test("a conversation that has gone on keeps its advice when another begins as it did", async () => {
  const { talk, advice } = await start();
  const [first, second] = [talk("chat", { model: "coder" }), talk("chat", { model: "coder" })];
  await first.say("Hi.");
  await first.say("Go on.");
  await second.say("Hi.");
  await first.say("And then?");
  expect(advice()).toEqual(["Advice 1"]);
  await second.say("Why?");
  expect(advice()).toEqual([]);
});

test("branches that differ in a tool result each keep their own advice", async () => {
  const { talk, advice, upstream } = await start();
  upstream.models.small = (seen) => [[{ call: "read" }], [ask(seen)]][seen.results.length] ?? "Done.";
  const branches = [0, 1].map(() => talk("chat", { model: "coder", tools: ["read"] }));
  const reply = await branches[0].say("Go.");
  branches[1].history.push(...branches[0].history);
  for (const [index, branch] of branches.entries()) await branch.answer(reply, `account ${index}`);
  for (const [index, branch] of branches.entries()) {
    await branch.say("Thanks.");
    expect(advice()).toEqual([`Advice ${index + 1}`]);
  }
});

test("a reply that is copied onto another tool result brings no advice with it", async () => {
  const { talk, advice, upstream, lastTurn } = await start();
  upstream.models.small = (seen) =>
    seen.has("Thanks.") ? "Bye." : ([[{ call: "read" }], [ask(seen)]][seen.results.length] ?? "Done.");
  const chat = talk("chat", { model: "coder", tools: ["read"] });
  await chat.answer(await chat.say("Go."), "a private file");
  chat.history[2].content = "[removed]";
  await chat.say("Thanks.");
  expect(advice()).toEqual([]);
  expect((await lastTurn()).restore_misses).toBe(1);
});

async function twoTurnsUnder(gateway, before, after) {
  const send = (messages) => gateway.json("/v1/chat/completions", { model: "coder", messages });
  const first = await send([system(before), user("Hi.")]);
  const second = await send([system(after), user("Hi."), { role: "assistant", content: "Hello." }, user("Go on.")]);
  return [first.headers, second.headers];
}

test.each([
  ["It is 9:59 AM.", "It is 10:00 AM."],
  ["Now: 2030-12-31T23:59:59.123Z", "Now: 2031-01-01T00:00:04.5Z"],
  ["Today is Tuesday, December 31, 2030.", "Today is Wednesday, January 1, 2031."],
  ["Tue, 31 Dec 2030 23:59:59 GMT", "Wed, 01 Jan 2031 00:00:04 GMT"],
  ["time=1924991999000", "time=1924992004000"],
])("a clock in the system prompt keeps the conversation and its advice: %s", async (before, after) => {
  const gateway = await start();
  const [first, second] = await twoTurnsUnder(gateway, before, after);
  expect(gateway.advice()).toEqual(["Advice 1"]);
  expect(second.get("x-conferee-conversation")).toBe(first.get("x-conferee-conversation"));
});

test("any other change to the system prompt withholds the advice, and says that the budget starts afresh", async () => {
  const gateway = await start({ budget: { consultations: 1 } });
  const [first, second] = await twoTurnsUnder(gateway, "The account is 41.", "The account is 42.");
  expect(gateway.advice()).toEqual([]);
  expect([first, second].map((headers) => headers.get("x-conferee-warning"))).toEqual([
    null,
    expect.stringContaining("afresh"),
  ]);
});

test.each([
  ["one round", []],
  ["two rounds", ["Let me ask."]],
])("an edit to the indentation of a reply of %s reaches the executor, with the advice", async (_, opening) => {
  const { talk, advice, prompt, upstream } = await start();
  upstream.models.small = (seen) => (seen.results.length ? "for x in xs:\n    a()\n    b()" : [...opening, ask(seen)]);
  const chat = talk("chat", { model: "coder" });
  await chat.say("Hi.");
  chat.history[1].content = chat.history[1].content.replace("    b()", "b()");
  await chat.say("How often does b run?");
  expect(prompt().parts.findLast(({ role }) => role === "assistant").text).toBe(chat.history[1].content);
  expect(advice()).toEqual(["Advice 1"]);
});
