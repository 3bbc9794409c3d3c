// One small model plays executor and advisor. This checks that `conferee eval` grades and counts what a real
// server says; it says nothing about the quality of the answers.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startLlamaServer } from "./llama-server.mjs";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const TASKS = fileURLToPath(new URL("../../examples/eval/tasks.yaml", import.meta.url));
const COUNT = 8;

const run = promisify(execFile);

const configFor = (base_url) => ({
  data_dir: "data",
  providers: { llamacpp: { base_url } },
  models: {
    "llamacpp/small": { price: { input: 1, output: 5 } },
    "llamacpp/large": { price: { input: 5, output: 25 } },
  },
  routes: { local: { executor: "llamacpp/small", advisors: [{ model: "llamacpp/large", max_completion_tokens: 32 }] } },
});

test("eval grades the example tasks on three arms, agrees with the ledger, and resumes", async (t) => {
  const llama = await startLlamaServer({ args: ["--repeat-penalty", 1.3] });
  t.after(llama.stop);
  const home = mkdtempSync(join(tmpdir(), "conferee-eval-"));
  t.after(() => rmSync(home, { recursive: true }));
  writeFileSync(join(home, "conferee.yaml"), JSON.stringify(configFor(llama.baseUrl)));
  const read = (name) => readFileSync(join(home, name), "utf8");
  const options = { cwd: home, env: { HOME: home, PATH: process.env.PATH } };
  const conferee = async (...args) =>
    JSON.parse((await run(process.execPath, [CLI, ...args, "--json"], options)).stdout);
  const evaluate = (...flags) => conferee("eval", TASKS, "--results", "results", "--max-tokens", "48", ...flags);

  const { arms, spent_usd } = await evaluate("--max-cost", "1", "--html", "report.html");
  const results = read("results").trim().split("\n").map(JSON.parse);
  assert.equal(results.length, COUNT * 3);
  assert.ok(
    results.some(({ outcome }) => outcome === "pass") && results.some(({ outcome }) => outcome === "fail"),
    "the graders never told one answer from another",
  );
  for (const { answer, outcome } of results.filter(({ task }) => task === "capital"))
    assert.equal(outcome, answer.includes("Paris") ? "pass" : "fail");

  for (const [arm, { pass_rate, cost_usd, cost_complete }] of Object.entries(arms)) {
    assert.equal(pass_rate, results.filter((result) => result.arm === arm && result.outcome === "pass").length / COUNT);
    assert.ok(cost_usd > 0 && cost_complete, `the tokens of the ${arm} went uncounted`);
  }
  assert.equal((await conferee("usage")).total.cost_usd, spent_usd);
  assert.match(read("report.html"), /Pass rate against cost per task/);
  const resumed = await evaluate("--resume");
  assert.deepEqual([resumed.arms, resumed.spent_usd], [arms, 0]);
});
