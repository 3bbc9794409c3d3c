import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { Store } from "../../src/store/store.ts";
import { everythingStored, freshDatabase } from "../support/database.js";
import { scratchFolder, startGateway } from "../support/gateway.js";
import { ADVICE, advisor, ask, bodyFor, PATHS } from "../support/scripts.js";

const DAY_MS = 86_400_000;
const CONTENT_TABLES = ["turn_content", "memories", "responses", "response_items"];
const CONTENT = ["secret-task", "secret-thought", "secret-question", "secret-path", ADVICE];

/** A gateway that has answered one stored turn with a hidden round and a call. */
async function afterOneTurn(content) {
  const small = (seen) =>
    [
      [{ thought: "secret-thought" }, ask(seen, { prompt: "secret-question" })],
      [{ call: "read", input: { path: "secret-path" } }],
    ][seen.results.includes("the file") ? 2 : seen.results.length] ?? "Done.";
  const routes = { coder: { executor: "messages/small", advisors: [{ model: "chat/big" }] } };
  const gateway = await startGateway({ models: { small }, config: { routes, content } });
  const chat = gateway.talk("responses", { model: "coder", tools: ["read"], store: true });
  return { gateway, chat, reply: await chat.say("secret-task") };
}

function skipDays(days) {
  vi.setSystemTime(Date.now() + days * DAY_MS);
  onTestFinished(() => vi.useRealTimers());
}

async function filledTables({ engine }) {
  const rows = (table) => engine.store.use((db) => db.selectFrom(table).select("id").execute());
  const tables = await Promise.all(CONTENT_TABLES.map(async (table) => ((await rows(table)).length ? table : [])));
  return tables.flat();
}

test.each([
  { content: undefined, days: 29, kept: true },
  { content: undefined, days: 31, kept: false },
  { content: { days: 1 }, days: 2, kept: false },
])("with content $content, after $days days it is kept: $kept", async ({ content, days, kept }) => {
  const { gateway, chat, reply } = await afterOneTurn(content);
  skipDays(days);
  expect((await gateway.json(`/v1/responses/${reply.raw.id}`)).status).toBe(kept ? 200 : 404);
  expect((await chat.answer(reply, "the file")).texts).toEqual(["Done."]);
  expect(gateway.upstream.requests.at(-1).has(ADVICE)).toBe(kept);
  expect((await gateway.turns()).at(-1).restore_misses).toBe(kept ? undefined : 1);
});

test("pruning deletes expired content, and keeps fresh content and the ledger", async () => {
  const { gateway } = await afterOneTurn();
  await gateway.engine.prune();
  expect(await filledTables(gateway)).toEqual(CONTENT_TABLES);
  skipDays(31);
  await gateway.engine.prune();
  expect(await filledTables(gateway)).toEqual([]);
  expect(await gateway.turns()).toHaveLength(1);
});

test.each([
  [true, CONTENT],
  [false, []],
])("with content.store %s, the store holds %j", async (store, expected) => {
  const { gateway, chat, reply } = await afterOneTurn({ store });
  expect((await chat.answer(reply, "the file")).texts).toEqual(["Done."]);
  const stored = await everythingStored(gateway);
  expect(CONTENT.filter((text) => stored.includes(text))).toEqual(expected);
  const [first, second] = await gateway.turns();
  expect(second.conversation).toBe(first.conversation);
  expect(second.restored).toBe(store ? 1 : undefined);
});

test.each([
  { content: undefined, kept: true },
  { content: { store: false }, kept: false },
])(
  "with content $content, errors' messages and made-up names are kept until they expire: $kept",
  async ({ content, kept }) => {
    const refusing = (message) => ({ status: 400, message });
    const small = (seen) =>
      seen.results.length
        ? refusing("secret-of-executor")
        : ["chat/big", "nowhere/secret-name"].map((model) => ask(seen, { prompt: "Why?", model }));
    const gateway = await startGateway({
      models: { small, big: () => refusing("secret-of-advisor") },
      config: { content },
    });
    await gateway.send(PATHS.chat, bodyFor("chat", { model: "chat/small", tools: [advisor({ max_uses: 2 })] }));
    const secrets = ["secret-of-executor", "secret-of-advisor", "secret-name"];
    const shown = async () => {
      const [turn] = await gateway.turns();
      expect(turn).toMatchObject({ error: { status: 400 }, failed_attempts: [{ status: 400 }, { status: 400 }] });
      return secrets.filter((secret) => JSON.stringify(turn).includes(secret));
    };
    expect(await shown()).toEqual(kept ? secrets : []);
    expect((await everythingStored(gateway)).includes("secret-")).toBe(kept);
    skipDays(31);
    expect(await shown()).toEqual([]);
  },
);

test("a database from a newer version is refused", async () => {
  const place = [scratchFolder(), await freshDatabase()];
  const newer = Store.at(...place);
  await newer.use((db) => sql`insert into kysely_migration values ('999_later', '2100-01-01')`.execute(db));
  await newer.close();
  const older = Store.at(...place);
  await expect(older.open()).rejects.toThrow(/newer Conferee; upgrade/);
  await older.close();
});

test("with content.store false, a checkpoint still fires only once in a task", async () => {
  const coder = { executor: "chat/small", advisors: [{ model: "chat/big" }], checkpoints: { before_tools: ["edit"] } };
  const { talk, upstream } = await startGateway({
    models: { small: () => [{ call: "edit" }], big: () => "APPROVE" },
    config: { routes: { coder }, content: { store: false } },
  });
  const chat = talk("chat", { model: "coder", tools: ["edit"] });
  expect((await chat.answer(await chat.say("Go."), "Edited.")).calls).toHaveLength(1);
  expect(upstream.requestsTo("big")).toHaveLength(1);
});
