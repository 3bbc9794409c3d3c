import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { JsonReader } from "../../src/reuse/json-reader.ts";
import { JsonWriter } from "../../src/reuse/json-writer.ts";
import { converse } from "../support/clients.js";
import { startGateway } from "../support/gateway.js";
import { call, PRICES } from "../support/routes.js";
import { skip } from "../support/runs.js";
import { ask, combinations, DIALECTS } from "../support/scripts.js";

const DAY_MS = 86_400_000;

/** Depends on the prompt alone. It consults now and then, thinks, and calls a tool unless it is told to stop. */
function small(seen) {
  const last = seen.parts.at(-1);
  if (last.text === "Ask first.") return ["Asking.", ask(seen)];
  if (seen.parts.findLast(({ kind }) => kind === "text").text === "Stop.") return ["Stopped."];
  return [{ thought: `Step ${seen.parts.length}.` }, "Reading ✓.", call("read", { path: `${seen.parts.length}.ts` })];
}

/** Two replicas that cache and one that doesn't, on one store and one provider. */
async function startReplicas(up) {
  const coder = { executor: `${up}/small`, advisors: [{ model: "chat/big" }], checkpoints: { stuck: 2, done: true } };
  const config = { models: PRICES, routes: { coder } };
  const first = await startGateway({ models: { small }, config });
  const { providers, data_dir } = first.engine.config;
  const join = (limits) =>
    startGateway({ config: { ...config, providers, data_dir, limits }, databaseUrl: first.databaseUrl });
  return { first, replicas: [first, await join({})], uncached: await join({ cache_mb: 0 }) };
}

const rewrite = (history, at, from, to) => {
  const index = at % (history.length || 1);
  if (history.length) history[index] = JSON.parse(JSON.stringify(history[index]).replace(from, to));
};

/** What can happen between two requests. */
const EVENTS = {
  nothing() {},
  editText: ({ history }, at) => rewrite(history, at, "Reading", "Skimming"),
  editArguments: ({ history }, at) => rewrite(history, at, ".ts", ".js"),
  trimResult: ({ history }, at) => rewrite(history, at, "Contents.", "[cleared]"),
  trimStart: ({ history }) => history.splice(1, 2),
  compact: ({ history }) => history.splice(1, Infinity),
  rewind: ({ history }, at) => history.splice(1 + (at % (history.length || 1)), Infinity),
  async deleteRecord({ store }, at) {
    const rows = await store.use((db) => db.selectFrom("memories").select("id").orderBy("stamp", "desc").execute());
    await store.use((db) =>
      db
        .deleteFrom("memories")
        .where("id", "=", rows[at % 4]?.id ?? "")
        .execute(),
    );
  },
  expire: ({ context }) => skip(31 * DAY_MS, context),
  reload: ({ replica }) => replica.restart(),
};

const steps = fc.array(
  fc.record({
    event: fc.oneof(
      { arbitrary: fc.constant("nothing"), weight: 1 },
      { arbitrary: fc.constantFrom(...Object.keys(EVENTS)), weight: 1 },
    ),
    at: fc.nat(40),
    words: fc.constantFrom(undefined, undefined, undefined, "Ask first.", "Stop.", "Go on."),
    replica: fc.constantFrom(0, 0, 0, 1),
    thread: fc.constantFrom(0, 0, 0, 0, 1),
  }),
  { minLength: 14, maxLength: 14 },
);

test.for(combinations({ api: DIALECTS, up: DIALECTS }))(
  "from $api to $up, a provider is sent the same with the cache as without",
  async ({ api, up }, context) => {
    const { first, replicas, uncached } = await startReplicas(up);
    const reads = vi.spyOn(JsonReader.prototype, "read");
    onTestFinished(() => reads.mockRestore());
    let conversations = 0;

    async function play(script) {
      const name = `conversation-${conversations++}`;
      // Two threads under one name, which the gateway can't tell apart, as with a subagent of an unknown agent.
      const threads = [0, 1].map(() => ({ history: [], calls: [] }));
      for (const { event, at, words, replica, thread: number } of script) {
        const thread = threads[number];
        const { history } = thread;
        await EVENTS[event]({ history, context, store: first.engine.store, replica: replicas[replica] }, at);
        async function sendThrough({ url }) {
          const headers = { "x-conferee-conversation": name, connection: "close" };
          const chat = converse(api, { baseURL: url }, { model: "coder", tools: ["read"], headers });
          chat.history.push(...(history.length ? history : [{ role: "user", content: "Fix the report. ".repeat(40) }]));
          const before = first.upstream.requestsTo("small").length;
          const reply = await (words || !thread.calls.length
            ? chat.say(words ?? "Go.")
            : chat.answer(thread, "Contents."));
          const { body, headers: sent } = first.upstream.requestsTo("small")[before];
          return { chat, reply, sent: [sent["content-length"], JSON.stringify(body)] };
        }
        const expected = await sendThrough(uncached);
        const { chat, reply, sent } = await sendThrough(replicas[replica]);
        expect(sent).toEqual(expected.sent);
        Object.assign(thread, { history: chat.history, calls: reply.calls });
      }
    }
    await fc.assert(fc.asyncProperty(steps, play), {
      seed: DIALECTS.indexOf(api) * 3 + DIALECTS.indexOf(up),
      numRuns: 2,
      endOnFailure: true,
    });
    expect(reads.mock.results.filter(({ value }) => value).length).toBeGreaterThan(15);
  },
);

test("nothing that one key's conversation left is used for another key's, or where content isn't stored", async () => {
  const reads = vi.spyOn(JsonReader.prototype, "read");
  onTestFinished(() => reads.mockRestore());
  const gateway = await startGateway();
  const newKey = async (name) => (await gateway.admin("/keys", { name })).body.key;
  const [mine, theirs] = [await newKey("mine"), await newKey("theirs")];
  const headers = { "x-conferee-conversation": "same", connection: "close" };
  const say = (key) => gateway.talk("chat", { model: "chat/small", key, headers }).say("Hello.");
  for (const key of [mine, theirs, mine, theirs]) await say(key);
  expect(new Set(reads.mock.contexts).size).toBe(2);
  await gateway.restart({ content: { store: false } });
  for (const key of [mine, mine]) await say(key);
  expect(reads).toHaveBeenCalledTimes(2);
});

test("a conversation's later turns are written by the writer that wrote its last", async () => {
  const writes = vi.spyOn(JsonWriter.prototype, "write");
  onTestFinished(() => writes.mockRestore());
  const gateway = await startGateway();
  const chat = gateway.talk("chat", { model: "chat/small", headers: { "x-conferee-conversation": "one" } });
  for (let turn = 0; turn < 4; turn++) await chat.say("Go on. ".repeat(100));
  expect(new Set(writes.mock.contexts.slice(1)).size).toBe(1);
});
