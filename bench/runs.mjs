// Our own time per step of a planned run, early and late in a long one: `npm run build && node bench/runs.mjs`.
// A step is one executor turn and one call. The tool is instant, and the model's time is taken off.
// Exits with 1 if the run engine's share, without the wait for the disk, misses its target or grows with the run.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { Turn } from "../dist/engine/turn/turn.js";
import { createAgent, tool } from "../dist/library/index.js";
import { median } from "./samples.mjs";

const STEPS = 1000;
/** Each figure is the median of this many steps, ending at step 20 or at the last. */
const WINDOW = 19;
const TARGET_MS = 2;
const MAX_SLOWDOWN = 2;

const spent = { turn: 0, model: 0 };

const { run: runTurn } = Turn.prototype;
Turn.prototype.run = function (...given) {
  const start = performance.now();
  return runTurn.apply(this, given).finally(() => {
    spent.turn += performance.now() - start;
  });
};

/** A plan of approved steps that each depend on the last, then each of its calls, then the end. */
function* messagesOf(steps) {
  const calling = (id, name, input) => ({
    tool_calls: [{ id: `call_${id}`, type: "function", function: { name, arguments: JSON.stringify(input) } }],
  });
  const proposed_steps = Array.from({ length: steps }, (_, row) => ({
    step_number: row + 1,
    action: "Touch a row",
    risk_level: "high",
    reversible: true,
    tool_required: "touch",
    arguments: { row },
    dependencies: row ? [row] : [],
  }));
  const plan = { task_description: "Touch", task_complexity: "simple", recommendation: "proceed", proposed_steps };
  yield calling("plan", "advisor", plan);
  for (let row = 0; row < steps; row++) yield calling(row, "touch", { row });
  yield { content: "Done." };
}

let messages;
const server = createServer(async (request, response) => {
  const start = performance.now();
  await once(request.resume(), "end");
  const message = { role: "assistant", ...messages.next().value };
  const choices = [{ index: 0, message, finish_reason: message.tool_calls ? "tool_calls" : "stop" }];
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices, usage: { prompt_tokens: 1, completion_tokens: 1 } }));
  spent.model += performance.now() - start;
});
await once(server.listen(0, "127.0.0.1"), "listening");

/** What each step took, from one call to the next. */
async function measure(folder, steps, readOnly) {
  const marks = [];
  const run = () => String(marks.push({ at: performance.now(), ...spent }));
  const agent = createAgent(
    {
      model: "mock/model",
      mode: "light_advisor",
      limits: { steps },
      tools: { touch: tool({ description: "Touches a row.", input: z.object({ row: z.int() }), readOnly, run }) },
      onApproval: ({ kind }) => kind === "plan",
      config: {
        data_dir: folder,
        providers: { mock: { dialect: "chat", base_url: `http://127.0.0.1:${server.address().port}/v1` } },
      },
    },
    { env: {} },
  );
  messages = messagesOf(steps);
  const { status, reason } = await agent.run("Touch every row.").finally(() => agent.close());
  assert.deepEqual([status, reason, marks.length], ["completed", null, steps]);
  return marks.slice(1).map((mark, index) => {
    const since = (field) => mark[field] - marks[index][field];
    return { engine: since("at") - since("turn"), whole: since("at") - since("model") };
  });
}

const folder = mkdtempSync(join(tmpdir(), "conferee-bench-"));
try {
  // Warms up the compiler, which would otherwise flatter the late steps.
  await measure(folder, 300, true);
  const rows = [];
  for (const readOnly of [true, false]) {
    const steps = await measure(folder, STEPS, readOnly);
    for (const [step, near] of [
      [10, steps.slice(0, WINDOW)],
      [STEPS, steps.slice(-WINDOW)],
    ]) {
      const ms = (field) => Number(median(near.map((each) => each[field])).toFixed(2));
      rows.push({ "synced to disk": !readOnly, step, "run engine ms": ms("engine"), "whole step ms": ms("whole") });
    }
  }
  console.log(
    `Median of ${WINDOW} steps, SQLite, Node ${process.versions.node}, ${cpus().length} x ${cpus()[0].model}`,
  );
  console.table(rows);
  const [early, late] = rows.map((row) => row["run engine ms"]);
  assert.ok(Math.max(early, late) < TARGET_MS, `the run engine takes over ${TARGET_MS} ms a step`);
  assert.ok(late < early * MAX_SLOWDOWN, "the run engine slows down as the run grows");
} finally {
  server.close();
  rmSync(folder, { recursive: true });
}
