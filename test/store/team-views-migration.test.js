import { sql } from "kysely";
import { expect, test } from "vitest";
import { teamViews } from "../../src/store/migrations/004-team-views.ts";
import { startTeam } from "../support/team.js";

const UNDO = [
  ..."turns_time conversation_usage_time conversation_usage_cost".split(" ").map((index) => `drop index ${index}`),
  ..."trigger_usage conversation_route_usage arm_usage arm_conversations budget_warnings"
    .split(" ")
    .map((table) => `drop table ${table}`),
  ...["daily_usage", "conversation_usage"].flatMap((table) =>
    ["failed_attempts", "fallback_turns"].map((column) => `alter table ${table} drop column ${column}`),
  ),
  "alter table turns drop column fallback",
  "delete from daily_usage where turns = 0 and consultations = 0",
  "create index turns_filters on turns (id)",
  "create index conversation_usage_at on conversation_usage (at)",
];

/** Takes out of the store what the first release didn't write. */
async function asBefore(db) {
  for (const statement of UNDO) await sql.raw(statement).execute(db);
  for (const { id, record } of await db.selectFrom("turns").select(["id", "record"]).execute()) {
    const isNew = (name, value) =>
      ["fallback_from", "stop", "consultation"].includes(name) || (name === "id" && value !== id);
    const old = JSON.stringify(JSON.parse(record), (name, value) => (isNew(name, value) ? undefined : value));
    await db.updateTable("turns").set({ record: old }).where("id", "=", id).execute();
  }
}

test("turns that were stored before the new sums and filters get the same figures as new ones", async () => {
  const { gateway, say, newKey, finishTask } = await startTeam();
  for (const answer of ["APPROVE", "REVISE: add a test.", { status: 400 }]) await finishTask(answer);
  for (const { key } of [await newKey("ann"), await newKey("bob")])
    for (const model of ["cheap", "coder", "broke", "flaky", "chat/big", "messages/down"])
      await say({ key, model, conversation: "mixed" });
  const groupings = ["trigger,model,route,key,day", "provider,key", "conversation"];
  const routes = ["", "cheap", "coder", "flaky", "reviewed"].map((route) => `conversation&route=${route}`);
  const figures = async () => ({
    sums: await Promise.all(
      [...groupings, ...routes].map(async (by) => (await gateway.admin(`/usage?by=${by}`)).body.data),
    ),
    fallbacks: (await gateway.admin("/turns?fallback=true")).body.data.map(({ id, fallback_from }) => [
      id,
      fallback_from,
    ]),
  });
  const expected = await figures();
  expect([...expected.sums, expected.fallbacks].filter(({ length }) => length < 2)).toEqual([]);
  await gateway.engine.store.transaction((db) => asBefore(db).then(() => teamViews(db)));
  expect(await figures()).toEqual(expected);
});
