import { fileURLToPath } from "node:url";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { createDatabase } from "../../examples/data-migration/database.js";
import { toolsFor } from "../../examples/data-migration/tools.js";
import { workspace } from "../support/cli.js";
import { scratchFolder, startUpstream } from "../support/gateway.js";
import { jobScript } from "../support/planned-job.js";

const PROGRAM = fileURLToPath(new URL("../../examples/data-migration/migrate.js", import.meta.url));

async function migrate(typed, config, ...args) {
  const running = workspace(config, { TMPDIR: scratchFolder() }).launch(process.execPath, [PROGRAM, ...args]);
  running.child.stdin.end(typed);
  const result = await running.exited;
  const db = new Database(/Database: (.*)/.exec(result.out)[1]);
  onTestFinished(() => db.close());
  const column = (sql) => db.prepare(sql).raw().all().flat();
  return { ...result, column, tables: column("SELECT name FROM sqlite_schema ORDER BY name") };
}

test("the example backs up, converts and verifies 50,000 rows once its plan is approved", async () => {
  const { code, out, tables, column } = await migrate("y\n");
  expect(out).toMatch(/not a model.*migrate_data.*Approve this high-risk plan.*"verified":50000.*task_success: true/s);
  expect([code, tables]).toEqual([0, ["analytics_old_backup", "analytics_v2"]]);
  const before = column("SELECT created_at FROM analytics_old_backup ORDER BY id");
  const expected = before.map((seconds) => new Date(seconds * 1000).toISOString().replace(".000", ""));
  expect(before).toHaveLength(50_000);
  expect(column("SELECT created_at FROM analytics_v2 ORDER BY id").join()).toBe(expected.join());
});

test.each(["n\n", ""])("the example changes nothing when the answer is %j", async (typed) => {
  const { code, out, tables, column } = await migrate(typed);
  expect(out).toContain("cancelled");
  expect([code, tables]).toEqual([1, ["analytics_old"]]);
  expect(column("SELECT count(*) FROM analytics_old WHERE typeof(created_at) = 'integer'")).toEqual([50_000]);
});

test("the example runs on a configured model", async () => {
  const upstream = await startUpstream({ job: jobScript({ planned: [["backup_table", { table: "analytics_old" }]] }) });
  const config = { providers: { up: upstream.config("responses") } };
  const { code, tables } = await migrate("", config, "--model", "up/job", "--config", "conferee.yaml");
  expect([code, tables]).toEqual([0, ["analytics_old", "analytics_old_backup"]]);
});

test("the example's verification finds one changed timestamp", () => {
  const db = createDatabase(":memory:");
  const tools = toolsFor(db);
  const change = { source: "analytics_old", target: "v2", timestamp_column: "created_at" };
  tools.backup_table.run({ table: "analytics_old" });
  tools.migrate_data.run(change);
  db.exec("UPDATE v2 SET created_at = '2020-01-01T00:00:00Z' WHERE id = 7");
  expect(() => tools.verify_migration.run({ ...change, source: "analytics_old_backup" })).toThrow("1 of 50000");
});
