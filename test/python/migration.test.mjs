import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import Database from "libsql";

const cwd = fileURLToPath(new URL("../../examples/data-migration", import.meta.url));

/** Runs the Python migration with `typed` at its terminal, and opens the database that it leaves. */
function migrate(context, typed) {
  const TMPDIR = mkdtempSync(join(tmpdir(), "conferee-python-"));
  context.after(() => rmSync(TMPDIR, { recursive: true }));
  const args = ["with-demo-gateway.js", process.env.CONFEREE_TEST_PYTHON, "-B", "python/migrate.py"];
  const options = { cwd, env: { TMPDIR }, input: typed, encoding: "utf8", timeout: 120_000 };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  assert.equal(stderr, "");
  const db = new Database(/Database: (.*)/.exec(stdout)[1]);
  context.after(() => db.close());
  const column = (sql) => db.prepare(sql).raw().all().flat();
  return { status, stdout, column, tables: column("SELECT name FROM sqlite_schema ORDER BY name") };
}

test("the Python migration runs its own tools once its plan is approved", (context) => {
  const { status, stdout, column, tables } = migrate(context, "y\n");
  assert.match(stdout, /Approve this high-risk plan.*"verified": 50000.*"task_success": true/s);
  assert.deepEqual([status, tables], [0, ["analytics_old_backup", "analytics_v2"]]);
  const before = column("SELECT created_at FROM analytics_old_backup ORDER BY id");
  const expected = before.map((seconds) => new Date(seconds * 1000).toISOString().replace(".000", ""));
  assert.equal(column("SELECT created_at FROM analytics_v2 ORDER BY id").join(), expected.join());
});

test("the Python migration changes nothing when its plan is denied", (context) => {
  const { status, stdout, tables } = migrate(context, "n\n");
  assert.match(stdout, /cancelled/);
  assert.deepEqual([status, tables], [1, ["analytics_old"]]);
});
