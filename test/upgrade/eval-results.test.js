// Each line of the fixture has a config, tasks, and the results that 0.1.0 wrote for them against a scripted provider.
// The built-in profiles of all its models have changed since, and so has Gemini's dialect.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseConfig } from "../../src/config/config.ts";
import { Engine } from "../../src/engine/engine.ts";
import { evaluate } from "../../src/evaluate/evaluate.ts";
import { readTaskFile } from "../../src/evaluate/tasks/task-file.ts";
import { scratchFolder } from "../support/gateway.js";

const SAVED = readFileSync(new URL("fixtures/0.1.0-eval.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

async function reusedWith(config, { tasks, results: lines }) {
  const [file, results] = ["tasks.json", "results.jsonl"].map((name) => join(scratchFolder(), name));
  writeFileSync(file, JSON.stringify(tasks));
  writeFileSync(results, lines);
  const engine = new Engine(parseConfig({ ...config, data_dir: ":memory:" }), { env: {} });
  onTestFinished(() => engine.close());
  // Interrupted from the start, so it calls no provider.
  const options = { route: engine.routes.get("duo"), results, resume: true, signal: AbortSignal.abort() };
  return (await evaluate(engine, readTaskFile(file), options)).reused;
}

test.each(SAVED)(
  "reuses the results of 0.1.0 until their config changes: $config.routes.duo.executor",
  async (saved) => {
    const { config } = saved;
    expect(await reusedWith(config, saved)).toBe(3);
    expect(await reusedWith({ ...config, models: {} }, saved)).toBe(1);
  },
);

test("reuses results that an editor has saved with a BOM and CRLF", async () => {
  const [saved] = SAVED;
  const results = `\ufeff${saved.results.replaceAll("\n", "\r\n")}`;
  expect(await reusedWith(saved.config, { ...saved, results })).toBe(saved.results.trim().split("\n").length);
});
