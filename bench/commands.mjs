// How long the commands that a person or an agent waits for take: `npm run build && node bench/commands.mjs`.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { claudeLog, jsonLines } from "../test/support/agent-logs.js";
import { newHome } from "./launch.mjs";
import { seededProse } from "./prose.mjs";
import { median } from "./samples.mjs";

const REPEATS = 7;
const CLI = join(import.meta.dirname, "../dist/cli/main.js");

const home = newHome();
const env = { HOME: home, PATH: `${home}:${dirname(process.execPath)}:/usr/bin:/bin` };
const coder = {
  executor: "demo/executor",
  advisors: [{ model: "demo/advisor" }],
  checkpoints: { stuck: 3, done: true },
};
writeFileSync(join(home, "conferee.yaml"), JSON.stringify({ data_dir: join(home, "data"), routes: { coder } }));

function conferee(args, input) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
    cwd: home,
    env,
    input,
    encoding: "utf8",
  });
  assert.equal(status, 0, stderr);
  return stdout;
}

function medianMs(work) {
  const once = () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  };
  return Math.round(median(Array.from({ length: REPEATS }, once)));
}

const standInForClaude = (script) => writeFileSync(join(home, "claude"), script, { mode: 0o755 });

/** A stand-in for Claude Code that runs the status line it is given, and prints how long each run took. */
const TIMES_STATUS_LINE = `#!${process.execPath}
const settings = JSON.parse(require("node:fs").readFileSync(process.argv[process.argv.indexOf("--settings") + 1]));
console.log(JSON.stringify(Array.from({ length: ${REPEATS} }, () => {
  const start = performance.now();
  const line = require("node:child_process").execSync(settings.statusLine.command, { input: '{"session_id":"one"}' });
  require("node:assert").match(String(line), /coder|executor/);
  return performance.now() - start;
})));`;

/** One task of this many steps, each with a 3 KB result, which changes nothing and so is never reviewed. */
function logOf(steps) {
  const prose = seededProse(steps);
  const log = claudeLog().say("Explain this project.");
  for (let step = 0; step < steps; step++)
    log.step("Read", { file_path: prose.path() }, prose.source(100).slice(0, 3000));
  const [file, text] = [join(home, `${steps}.jsonl`), jsonLines(log.lines)];
  writeFileSync(file, text);
  return { file, session_id: log.session, size: `${(text.length / 1e6).toFixed(1)} MB` };
}

const rows = [];
standInForClaude("#!/bin/sh\n");
rows.push({
  command: "launcher, with its own gateway",
  ms: medianMs(() => conferee(["claude", "--config", "conferee.yaml"])),
});
standInForClaude(TIMES_STATUS_LINE);
rows.push({
  command: "status line",
  ms: Math.round(median(JSON.parse(conferee(["claude", "--config", "conferee.yaml"])))),
});

const EVENTS = [
  { hook_event_name: "PostToolUse", tool_name: "Read", tool_input: {}, tool_use_id: "new", tool_response: "ok" },
  { hook_event_name: "Stop", last_assistant_message: "Done." },
];
for (const { file, session_id, size } of [logOf(120), logOf(1200)]) {
  for (const event of EVENTS) {
    const input = JSON.stringify({ session_id, transcript_path: file, cwd: home, ...event });
    rows.push({ command: `hook, ${event.hook_event_name}`, log: size, ms: medianMs(() => conferee(["hook"], input)) });
  }
  rows.push({ command: "estimate", log: size, ms: medianMs(() => conferee(["estimate", file])) });
}
console.log(`Wall time, median of ${REPEATS}`);
console.table(rows, ["command", "log", "ms"]);
