import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { until, workspace } from "../support/cli.js";
import { ADMIN_TOKEN } from "../support/gateway.js";
import { gated } from "../support/pacing.js";
import { bodyFor, DIALECTS, PATHS } from "../support/scripts.js";
import { startTeam } from "../support/team.js";

const rowsOf = async (gateway, query, ...fields) =>
  (await gateway.admin(`/usage?${query}`)).body.data.map((row) => fields.map((field) => row[field]));

test("a conversation on two routes has each route's own cost, and both in all", async () => {
  const { gateway, say } = await startTeam();
  await say({ model: "cheap", conversation: "mixed" });
  await say({ model: "dear", conversation: "mixed" });
  const costs = (filter) => rowsOf(gateway, `by=conversation${filter}`, "group", "cost_usd");
  expect(await costs("&route=cheap")).toEqual([["mixed", 0.00025]]);
  expect(await costs("&route=dear")).toEqual([["mixed", 0.01]]);
  expect(await costs("")).toEqual([["mixed", 0.01025]]);
});

test("a limit by itself counts conversations, and leaves other sums whole", async () => {
  const { gateway, say } = await startTeam();
  await say({ model: "cheap", conversation: "one" });
  await say({ model: "dear", conversation: "two" });
  expect(await rowsOf(gateway, "by=conversation&limit=1", "turns")).toEqual([[1]]);
  expect((await gateway.admin("/usage?by=route&limit=1")).body.total.cost_usd).toBe(0.01025);
  expect(await rowsOf(gateway, "by=route&limit=1&offset=0", "group")).toEqual([["cheap"]]);
  expect(await rowsOf(gateway, "by=route&limit=1&sort=cost", "group")).toEqual([["dear"]]);
});

test.each([
  ["in UTF-8", "請求書/12", "utf8"],
  ["in Latin-1", "café", "latin1"],
  ["at length", "ticket ".repeat(30).trim(), "utf8"],
])("a conversation that its client named %s is found by that name", async (_, name, encoding) => {
  const { gateway, say } = await startTeam();
  await say({ conversation: Buffer.from(name, encoding).toString("latin1") });
  await say({ model: "dear", conversation: "other" });
  const filter = new URLSearchParams({ conversation: name });
  expect((await gateway.admin(`/turns?${filter}`)).body.data).toMatchObject([{ route: "cheap" }]);
  expect(await rowsOf(gateway, `by=conversation&${filter}`, "cost_usd")).toEqual([[0.00025]]);
});

test.each(["together", "apart"])("a conversation was last active at its newest turn, booked %s", async (how) => {
  const { gateway, say } = await startTeam();
  await say();
  const [turn] = await gateway.turns();
  const days = ["2030-03-10", "2030-03-12", "2030-03-11"];
  const book = (day) =>
    gateway.engine.ledger.book({
      ...turn,
      id: `turn_${day}`,
      conversation: "long",
      created_at: `${day}T23:59:00.000Z`,
    });
  if (how === "together") await Promise.all(days.map(book));
  else for (const day of days) await book(day);
  for (const filter of ["", "&route=cheap"])
    expect(await rowsOf(gateway, `by=conversation&conversation=long&since=2030-03-12${filter}`, "turns")).toEqual([
      [3],
    ]);
});

test("conversations sort by cost, and page", async () => {
  const { gateway, say } = await startTeam();
  for (const [conversation, model] of [
    ["a", "cheap"],
    ["b", "dear"],
    ["a", "cheap"],
    ["c", "cheap"],
  ])
    await say({ model, conversation });
  expect(await rowsOf(gateway, "by=conversation&sort=cost", "group")).toEqual([["b"], ["a"], ["c"]]);
  expect(await rowsOf(gateway, "by=conversation&sort=cost&limit=1&offset=1", "group")).toEqual([["a"]]);
});

test("keys are shown and asked for by name, and two of one name are told apart", async () => {
  const { gateway, say, newKey } = await startTeam();
  const keys = [await newKey("ann"), await newKey("ci"), await newKey("ci")];
  for (const { key } of keys) await say({ key, conversation: "same" });
  const [ann, first, second] = keys.map(({ id }) => id);
  const labels = { [ann]: "ann", [first]: `ci (${first.slice(-6)})`, [second]: `ci (${second.slice(-6)})` };
  const today = new Date().toISOString().slice(0, 10);
  for (const by of ["key,day", "conversation"])
    expect(Object.fromEntries(await rowsOf(gateway, `by=${by}`, "key", "key_name"))).toEqual(labels);
  expect(await rowsOf(gateway, "by=key,day&key=ann", "group", "day", "turns")).toEqual([[`${ann},${today}`, today, 1]]);
  expect((await gateway.admin(`/turns?key=${labels[second]}`)).body.data).toMatchObject([
    { key: second, key_name: labels[second] },
  ]);
  expect((await gateway.admin("/usage?key=ci")).body.error.message).toContain(first);
  expect((await gateway.admin("/turns?key=nobody")).body.data).toEqual([]);
});

test("a consultation that is cut off by its client's leaving is no failure of its provider or its trigger", async () => {
  const { gateway } = await startTeam();
  const gate = gated(["Too late."]);
  gateway.upstream.models.big = gate.script;
  const leaving = new AbortController();
  const left = gateway
    .send(PATHS.chat, bodyFor("chat", { model: "coder" }), { signal: leaving.signal })
    .catch(() => {});
  await gate.asked;
  leaving.abort();
  await left;
  await until(async () => (await gateway.turns()).length).finally(gate.release);
  for (const by of ["provider", "trigger"])
    expect(await rowsOf(gateway, `by=${by}`, "consultations", "failed_consultations")).toEqual([[1, 0]]);
});

test("spend, verdicts and failures are summed by trigger", async () => {
  const { gateway, say, finishTask } = await startTeam();
  await say({ model: "coder" });
  await say({ model: "broke" });
  await finishTask("APPROVE");
  await finishTask("REVISE: add a test.");
  await finishTask({ status: 400 });
  const fields = [
    "group",
    "consultations",
    "approved",
    "revised",
    "failed_consultations",
    "refused_consultations",
    "cost_usd",
  ];
  expect(await rowsOf(gateway, "by=trigger", ...fields)).toEqual([
    ["done", 3, 1, 1, 1, 0, 0.02],
    ["executor", 1, 0, 0, 0, 1, 0.01],
  ]);
  expect((await gateway.admin("/usage")).body.total.advisor_cost_usd).toBe(0.03);
});

test("a turn that a fallback answered is marked, found and counted against the provider that failed", async () => {
  const { gateway, say } = await startTeam();
  await say({ model: "cheap" });
  // By the second, the executor is cooling down and is not tried at all.
  for (const _ of [1, 2]) await say({ model: "flaky" });
  const { data } = (await gateway.admin("/turns?fallback=true")).body;
  expect(data).toMatchObject(Array(2).fill({ status: "ok", fallback_from: "messages/down", executor: "chat/small" }));
  expect((await gateway.admin("/turns?fallback=false")).body.data).toMatchObject([{ route: "cheap" }]);
  expect(await rowsOf(gateway, "by=provider", "group", "turns", "fallback_turns", "failed_attempts")).toEqual([
    ["chat", 3, 0, 0],
    ["messages", 0, 2, data.flatMap((turn) => turn.failed_attempts).length],
  ]);
});

test("a retry that works is no fallback", async () => {
  const { gateway, say } = await startTeam();
  const replies = [{ status: 503 }, "Back."];
  gateway.upstream.models.down = () => replies.shift();
  await say({ model: "flaky" });
  expect((await gateway.admin("/usage")).body.total).toMatchObject({ failed_attempts: 1, fallback_turns: 0 });
});

test.each(DIALECTS)("a turn on %s records why its reply stopped", async (dialect) => {
  const { gateway, say } = await startTeam();
  const stops = ["end", "length", "refusal"];
  for (const stop of stops) {
    gateway.upstream.models.small = () => ({ parts: ["Well"], stop });
    await say({ model: `${dialect}/small` });
  }
  expect((await gateway.turns()).map(({ stop }) => stop)).toEqual(stops);
});

test("an export holds every turn that matches, once, however many pages that takes", async () => {
  const { gateway, say, newKey } = await startTeam();
  const { key } = await newKey("=ann");
  await say({ key, model: "coder" });
  const [turn] = await gateway.turns();
  const copies = Array.from({ length: 1100 }, (_, index) => ({ ...turn, id: `turn_${index}`, route: "copy" }));
  await Promise.all(copies.map((copy) => gateway.engine.ledger.book(copy)));
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const file = async (query) => (await gateway.send(`/admin/turns/export?${query}`, undefined, { headers })).text();
  const lines = (await file("route=copy")).trimEnd().split("\n");
  expect(lines.map((line) => JSON.parse(line).id).sort()).toEqual(copies.map(({ id }) => id).sort());
  expect(parse(await file("format=csv&route=coder"), { columns: true })).toMatchObject([
    { id: turn.id, key_name: "'=ann", cost_usd: "0.0104", advisor_cost_usd: "0.01", triggers: "executor", stop: "end" },
  ]);
  expect((await gateway.admin("/turns/export?since=May")).status).toBe(400);
});

test("the command line sums by key and day, and exports turns", async () => {
  const { gateway, say, newKey } = await startTeam();
  await say({ key: (await newKey("ann")).key });
  await say({ key: (await newKey("bob")).key });
  const { run, folder } = workspace();
  writeFileSync(
    join(folder, "conferee.yaml"),
    JSON.stringify({ data_dir: gateway.dataDir, database_url: gateway.databaseUrl }),
  );
  const [table, csv, lines] = await Promise.all([
    run("usage", "--by", "key,day"),
    run("usage", "--by", "key", "--key", "bob", "--csv"),
    run("turns", "--key", "ann", "--format", "jsonl"),
  ]);
  expect(table.out).toMatch(/ann +│ \d{4}-\d\d-\d\d +│ +1 /);
  expect(parse(csv.out, { columns: true })).toMatchObject([{ key_name: "bob", turns: "1" }]);
  expect(JSON.parse(lines.out)).toMatchObject({ key_name: "ann" });
});

test("a split's arms are compared by what a conversation costs on each", async () => {
  const { gateway, say } = await startTeam({ routes: { trial: { split: { cheap: 50, "chat/big": 50 } } } });
  await say({ model: "cheap", conversation: "outside" });
  for (const _ of [1, 2])
    await Promise.all(Array.from({ length: 30 }, (_, n) => say({ model: "trial", conversation: `c${n}` })));
  const { data, total } = (await gateway.admin("/usage?by=arm&route=trial")).body;
  expect(data).toMatchObject([
    { split: "trial", arm: "chat/big", cost_per_conversation_usd: 0.02 },
    { split: "trial", arm: "cheap", cost_per_conversation_usd: 0.0005 },
  ]);
  expect(total).toMatchObject({ conversations: 30, turns: 60 });
});
