import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createAgent } from "../../src/library/index.ts";
import { RunState } from "../../src/runs/state/state.ts";
import { Store } from "../../src/store/store.ts";
import { scratchFolder, startUpstream } from "../support/gateway.js";
import { agentOptions, DROPPED, models } from "./journal-scene.js";

/** The run's row, and then its entries. */
const [row, ...entries] = readFileSync(new URL("fixtures/0.1.0-journal.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n");

test("a journal that 0.1.0 wrote resumes from any of its entries, and no call runs twice", async () => {
  const [upstream, folder] = [await startUpstream(models), scratchFolder()];
  const store = Store.at(folder);
  const dropped = [];
  const agent = createAgent(
    agentOptions(upstream, folder, (table) => dropped.push(table)),
    { env: {} },
  );
  onTestFinished(() => Promise.all([agent.close(), store.close()]));
  const run = JSON.parse(row);
  for (let seq = 1; seq <= entries.length; seq++) {
    const written = entries.slice(0, seq).map((entry, index) => ({ run: run.id, seq: index + 1, entry }));
    const facts = written.map(({ entry }) => JSON.parse(entry));
    const state = new RunState(run.id, facts);
    await store.transaction(async (db) => {
      for (const table of ["runs", "journal"]) await db.deleteFrom(table).execute();
      await db
        .insertInto("runs")
        .values({ ...run, status: state.status, seq, wake_at: 1 })
        .execute();
      await db.insertInto("journal").values(written).execute();
    });
    const begun = facts.filter(({ type }) => type === "call_started").length;
    const { status, review } = await agent.resume(run.id);
    expect([status, review.task_success, dropped.splice(0)], `after entry ${seq}`).toEqual([
      "completed",
      true,
      DROPPED.slice(begun),
    ]);
  }
  expect(entries.length).toBeGreaterThan(25);
});
