import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { KnownRows } from "../../src/memory/known-rows.ts";
import { RecordTable } from "../../src/memory/record-table.ts";
import { everythingStored } from "../support/database.js";
import { startGateway } from "../support/gateway.js";
import { startAgent } from "../support/runs.js";
import { ADVICE, ask, combinations, DIALECTS, expectEachToExtendTheLast } from "../support/scripts.js";

const coder = { executor: "chat/small", advisors: [{ model: "chat/big" }] };
const user = (content) => ({ role: "user", content });
const rowsIn = ({ engine }, table) => engine.store.use((db) => db.selectFrom(table).selectAll().execute());

async function afterDays(days, { engine }) {
  vi.setSystemTime(Date.now() + days * 86_400_000);
  onTestFinished(() => vi.useRealTimers());
  await engine.prune();
}

test.each(combinations({ api: ["responses", "chat"], up: DIALECTS, advised: [false, true], stream: [false, true] }))(
  "store: false keeps nothing that the client sends back: $api to $up, advised $advised, stream $stream",
  async ({ api, up, advised, stream }) => {
    const steps = (seen) => [
      ...(advised ? [["private-opening", ask(seen)]] : []),
      [{ thought: "Hm." }, "private-reply", { call: "write", input: { path: "private-path" } }],
    ];
    const gateway = await startGateway({
      models: { small: (seen) => steps(seen)[seen.results.length] ?? "private-answer" },
      config: { routes: { coder: { ...coder, executor: `${up}/small` } } },
    });
    const chat = gateway.talk(api, {
      model: advised ? "coder" : `${up}/small`,
      tools: ["write"],
      store: false,
      stream,
    });
    await chat.answer(await chat.say("Go."), "Written.");
    await chat.say("Thanks.");
    expect(await everythingStored(gateway)).not.toContain("private-");
    const requests = gateway.upstream.requestsTo("small");
    expectEachToExtendTheLast(requests);
    const wanted = ["Hm.", "private-reply", "private-path", "private-answer", ...(advised ? [ADVICE] : [])];
    expect(wanted.filter((text) => !requests.at(-1).has(text))).toEqual([]);
  },
);

test("store: false keeps none of a reply that is resumed after a break, and restores it in order", async () => {
  const gateway = await startGateway({
    models: { small: () => [{ thought: "Hm." }, "private-rest"] },
    config: { routes: { coder: { ...coder, executor: "responses/small" } } },
  });
  const send = (input) => gateway.json("/v1/responses", { model: "coder", store: false, input });
  const broken = [user("Go."), { role: "assistant", content: "private-start" }];
  const { output } = (await send(broken)).body;
  await send([...broken, ...output, user("Thanks.")]);
  expect(await everythingStored(gateway)).not.toContain("private-");
  expectEachToExtendTheLast(gateway.upstream.requestsTo("small"));
});

test("store: false keeps no reasoning that a Responses client got from a Responses provider", async () => {
  const gateway = await startGateway({ models: { small: () => [{ thought: "private-thought" }, "Done."] } });
  await gateway.talk("responses", { model: "responses/small", store: false }).say("Go.");
  expect(await everythingStored(gateway)).not.toContain("private-");
});

test("without content storage, one provider's sealed reasoning still goes to no other", async () => {
  const gateway = await startGateway({
    models: { small: () => [{ thought: "Hm." }, "Done."] },
    config: { content: { store: false } },
  });
  const chat = gateway.talk("messages", { model: "messages/small" });
  await chat.say("Go.");
  await chat.say("More.", { model: "native/small" });
  expect(gateway.upstream.requests.at(-1).has("Hm.")).toBe(false);
});

test("turning content storage off deletes the content that was stored", async () => {
  const gateway = await startGateway({ config: { routes: { coder } } });
  await gateway.json("/v1/responses", { model: "coder", input: [user("private-task"), user("Go.")] });
  const kept = async () => {
    const stored = await everythingStored(gateway);
    return ["private-task", ADVICE, "Answer."].filter((text) => stored.includes(text));
  };
  expect(await kept()).toHaveLength(3);
  await gateway.restart({ routes: { coder }, content: { store: false } });
  await gateway.engine.prune();
  expect(await kept()).toEqual([]);
  expect(await gateway.turns()).toHaveLength(1);
});

test("without content storage, a run is deleted once its caller has had time to read its end", async () => {
  const dba = await startAgent({ config: { content: { store: false } } });
  const run = await dba.run("private-task");
  await dba.gateway.engine.prune();
  expect((await dba.get(run)).status).toBe("completed");
  await afterDays(0.01, dba.gateway);
  expect((await dba.gateway.json(`/v1/runs/${run.id}`)).status).toBe(404);
  expect(await everythingStored(dba.gateway)).not.toContain("private-task");
});

test("without content storage, a process that stops deletes the runs that it ended, and no other's", async () => {
  const config = { content: { store: false } };
  const dba = await startAgent({ config });
  const run = await dba.run();
  const other = await startGateway({
    config: { ...config, data_dir: dba.gateway.dataDir },
    databaseUrl: dba.gateway.databaseUrl,
  });
  await other.talk("chat", { model: "chat/small", headers: { "x-conferee-conversation": "one" } }).say("Hi.");
  await other.restart();
  expect((await dba.get(run)).status).toBe("completed");
  await dba.restart();
  expect(await rowsIn(dba.gateway, "journal")).toEqual([]);
});

test("a conversation in use keeps its advice and its spent budget, and loses them once it is left", async () => {
  const gateway = await startGateway({
    models: { small: (seen) => (seen.parts.at(-1).kind === "result" ? "Noted." : [ask(seen)]) },
    config: { routes: { coder: { ...coder, budget: { consultations: 1 } } } },
  });
  const chat = gateway.talk("chat", { model: "coder" });
  for (const question of ["One.", "Two.", "Three.", "Four."]) {
    await chat.say(question);
    await afterDays(20, gateway);
  }
  expect(gateway.upstream.requests.at(-1).has(ADVICE)).toBe(true);
  expect(gateway.upstream.requestsTo("big")).toHaveLength(1);
  await afterDays(11, gateway);
  expect([await rowsIn(gateway, "memories"), await rowsIn(gateway, "budgets")]).toEqual([[], []]);
});

test("a chain of responses in use outlives its first link's age", async () => {
  const gateway = await startGateway();
  let previous_response_id;
  for (const input of [[user("One."), user("Two.")], "Three.", "Four.", "Five."]) {
    previous_response_id = (await gateway.json("/v1/responses", { model: "chat/small", input, previous_response_id }))
      .body.id;
    await afterDays(20, gateway);
  }
  const asked = gateway.upstream.requests.at(-1).parts.filter(({ role }) => role === "user");
  expect(asked.map(({ text }) => text)).toEqual(["One.", "Two.", "Three.", "Four.", "Five."]);
});

test("a history that is resent is stored once, even under a system prompt that changes", async () => {
  const gateway = await startGateway();
  const chat = gateway.talk("responses", { model: "chat/small", store: true });
  for (let turn = 0; turn < 6; turn += 1) {
    chat.history[0] = { role: "system", content: `This is request ${turn}.` };
    await chat.say(`question-${turn}`);
  }
  const stored = JSON.stringify([await rowsIn(gateway, "responses"), await rowsIn(gateway, "response_inputs")]);
  expect(stored.match(/question-\d/g)).toHaveLength(6);
});

test("whichever responses are deleted, the rest keep their whole input, and nothing else of it stays", async () => {
  const gateway = await startGateway();
  const { responses } = gateway.engine;
  const input = fc.array(fc.constantFrom(user("a"), user("b"), { role: "system", content: "c" }), { maxLength: 5 });
  let count = 0;
  const property = fc.asyncProperty(fc.array(fc.record({ input, deleted: fc.boolean() })), async (given) => {
    const all = given.map((each) => ({ ...each, id: `resp_${count++}` }));
    for (const { id, input } of all) await responses.save("", { input, response: { id }, memory: "" });
    for (const { id } of all.filter(({ deleted }) => deleted)) await responses.delete("", id);
    for (const { id, input } of all.filter(({ deleted }) => !deleted)) {
      expect(await responses.history("", id)).toEqual(input);
      await responses.delete("", id);
    }
    expect(await rowsIn(gateway, "response_inputs")).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test("known records are read again only once one has been written, deleted or left to expire", async () => {
  const gateway = await startGateway();
  const table = new RecordTable(gateway.engine.store, { content: true, ms: 30 * 86_400_000, home: null }, 1e6);
  const keys = ["a", "b"];
  const save = (key) => table.save({ owner: "o", key, minted: true, record: {} });
  async function noticed(change) {
    const known = new KnownRows();
    const [before] = await table.find("o", keys, known);
    await change();
    return (await table.find("o", keys, known))[0] !== before;
  }
  const remove = () => gateway.engine.store.use((db) => db.deleteFrom("memories").where("id", "=", "o:b").execute());
  await save("a");
  expect(await noticed(() => save("other"))).toBe(false);
  for (const change of [() => save("a"), () => save("b"), remove, () => afterDays(31, gateway)])
    expect(await noticed(change)).toBe(true);
});
