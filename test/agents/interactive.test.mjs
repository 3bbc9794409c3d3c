// The agents as people use them: in a terminal, started by `conferee claude`, `codex` and `opencode`.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { QUIET } from "./agents.mjs";
import { ADVICE, startRig } from "./rig.mjs";

const [TASK, SUBTASK, SKILL, FOLLOW_UP] = [
  "Make the file, please.",
  "Make the second file.",
  "Be tidy.",
  "And what now?",
];
/** Auto mode lets `touch` through unchecked, but not this. */
const make = (file) => `node -e 'fs.writeFileSync("${file}", "")'`;

function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
}

const skill = `---\nname: tidy\ndescription: Tidying up.\n---\n${SKILL}`;
const isSubagent = ({ parts }) => parts.some(({ role, text }) => role === "user" && text.trim() === SUBTASK);

/** Each has settings of the person's own that would take it elsewhere, and its way to do each step of the task. */
const CLAUDE = {
  name: "claude",
  settings: ".claude/settings.json",
  prepare({ home, work }) {
    write(join(home, ".claude.json"), {
      hasCompletedOnboarding: true,
      projects: { [work]: { hasTrustDialogAccepted: true } },
    });
    write(join(home, ".claude/skills/tidy/SKILL.md"), skill);
    write(join(home, this.settings), {
      model: "opus",
      env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:9", CLAUDE_CODE_SUBAGENT_MODEL: "elsewhere" },
      statusLine: { type: "command", command: "echo my own line" },
    });
  },
  ready: /my own line\s+coder · .*\s+(.*\s+)?.*auto mode on/,
  advised: /Advisor has reviewed/,
  finished: /\$0\.\d+ \(advice \$0\.\d+\)\s+The advisor approved the finished work/,
  task: TASK,
  shell: (command) => ({ call: "Bash", input: { command } }),
  steps: [
    () => ({ call: "Agent", input: { description: "Second file", prompt: SUBTASK, run_in_background: false } }),
    () => ({ call: "Skill", input: { skill: "tidy" } }),
  ],
  resume: ["--continue"],
  // Its subagent runs in the background, and gets a review of its own if it ends after the first answer.
  triggers: /^executor,done(,done)?$/,
};

const CODEX = {
  name: "codex",
  settings: ".codex/config.toml",
  prepare({ home, work }) {
    write(join(home, ".agents/skills/tidy/SKILL.md"), skill);
    write(
      join(home, this.settings),
      `model = "gpt-5.5"\nmodel_provider = "openai"\n[projects."${work}"]\ntrust_level = "trusted"\n`,
    );
  },
  args: ["--sandbox=workspace-write"],
  ready: /coder default/,
  advised: new RegExp(ADVICE),
  finished: /Worked for[^›]*Both are made\.\s+The advisor approved the finished work/,
  task: `$tidy ${TASK}`,
  shell: (cmd) => ({ call: "exec_command", input: { cmd } }),
  steps: [
    () => ({ call: "multi_agent_v1__spawn_agent", input: { message: SUBTASK } }),
    ({ results }) => ({
      call: "multi_agent_v1__wait_agent",
      input: { targets: [JSON.parse(results.at(-1)).agent_id], timeout_ms: 120_000 },
    }),
  ],
  resume: ["resume", "--last"],
  triggers: /^executor,done$/,
};

/** An advisor that answers only when told to, so that the screen can be read in the meantime. `later` then takes over. */
function heldAdvisor(upstream) {
  const waiting = [];
  upstream.models.big = () => new Promise((resolve) => waiting.push(resolve));
  return async (terminal, advice, later = upstream.models.big) => {
    await terminal.until("a consultation", () => waiting.length);
    upstream.models.big = later;
    waiting.shift()(advice);
  };
}

const wasAsked =
  ({ upstream }, words) =>
  () =>
    upstream.requestsTo("small").some((seen) => seen.has(words));

async function worksInPlainSight(t, agent) {
  const steps = [() => ({ call: "advisor" }), () => agent.shell(make("first")), ...agent.steps];
  function small(seen) {
    if (!seen.tools.includes("advisor")) return '{"title":"A file"}';
    if (isSubagent(seen)) return seen.results.length ? "Made it." : [agent.shell(make("second"))];
    if (seen.has(FOLLOW_UP)) return "Nothing more.";
    return seen.results.length < steps.length ? [steps[seen.results.length](seen)] : "Both are made.";
  }
  const rig = await startRig(t, {
    dialect: "chat",
    small,
    checkpoints: { done: true },
    safeguards: { judge: "up/judge" },
  });
  rig.upstream.models.judge = () => "ALLOW";
  const advise = heldAdvisor(rig.upstream);
  agent.prepare(rig);
  const start = (...args) =>
    rig.terminal(agent.name, [...QUIET[agent.name].args, ...(agent.args ?? []), ...args], QUIET[agent.name].env);

  const terminal = await start();
  await terminal.shows(agent.ready);
  await terminal.send(agent.task, wasAsked(rig, TASK));
  await terminal.shows(/Consulting up\/big on the executor's question/);
  await advise(terminal, ADVICE);
  await terminal.shows(/Consulting up\/big on the finished work/);
  await terminal.shows(agent.advised);
  await advise(terminal, "APPROVE", () => "APPROVE");
  await terminal.shows(agent.finished);
  assert.doesNotMatch(await terminal.screen(), /metadata/);
  assert.deepEqual(
    ["first", "second"].map((file) => existsSync(join(rig.work, file))),
    [true, true],
    "commands ran unasked",
  );
  await terminal.quit();

  const resumed = await start(...agent.resume);
  await resumed.shows(/Both are made/);
  await resumed.send(FOLLOW_UP, wasAsked(rig, FOLLOW_UP));
  await resumed.shows(/Nothing more/);
  await resumed.quit();

  const last = rig.upstream.requestsTo("small").find((seen) => seen.has(FOLLOW_UP) && seen.tools.includes("advisor"));
  assert.ok(last.has(SKILL), "the skill was loaded");
  assert.equal(last.parts.filter(({ text }) => text.includes(ADVICE)).length, 1, "the advice is there, once");
  assert.deepEqual(
    rig.upstream.requests.filter((seen) => seen.has("the executor's question")),
    [],
  );
  const turns = await rig.turns();
  assert.match(
    turns.flatMap(({ consultations }) => consultations.map(({ trigger }) => trigger)).join(),
    agent.triggers,
  );
  const worked = turns.filter(({ consultations, restored }) => consultations.length || restored);
  assert.equal(
    new Set(worked.map(({ conversation }) => conversation)).size,
    1,
    "the subagent is in the same conversation",
  );
  assert.doesNotMatch(readFileSync(join(rig.home, agent.settings), "utf8"), /"conferee"|coder/);
}

test("Claude Code works in auto mode with its advice in plain sight", (t) => worksInPlainSight(t, CLAUDE));

test("Codex works with its advice in plain sight", (t) => worksInPlainSight(t, CODEX));

test("without a judge, Claude Code's own classifier checks a command through the gateway", async (t) => {
  const classifies = (seen) => !seen.tools.length && seen.has("<block>");
  function small(seen) {
    if (!seen.tools.length) return classifies(seen) ? "<block>no</block>" : '{"title":"A file"}';
    return seen.results.length ? "It is made." : [CLAUDE.shell(make("first"))];
  }
  const rig = await startRig(t, { dialect: "chat", small });
  CLAUDE.prepare(rig);
  const terminal = await rig.terminal("claude", [], QUIET.claude.env);
  await terminal.shows(CLAUDE.ready);
  await terminal.send(TASK, wasAsked(rig, TASK));
  await terminal.shows(/classifier requests/);
  await terminal.shows(/It is made/, () => terminal.press("Enter"));
  assert.ok(existsSync(join(rig.work, "first")));
  assert.ok(rig.upstream.requests.some((seen) => classifies(seen) && seen.has("writeFileSync")));
});

test("the work of Claude Code's background subagent is reviewed once it is over", async (t) => {
  const launch = { call: "Agent", input: { description: "Second file", prompt: SUBTASK, run_in_background: true } };
  const REPORT = 'Agent "Second file" finished';
  let finish;
  const finishing = new Promise((resolve) => (finish = resolve));
  function small(seen) {
    if (!seen.tools.includes("advisor")) return '{"title":"A file"}';
    if (isSubagent(seen)) return finishing;
    if (seen.has(REPORT)) return "It is made.";
    return seen.results.length ? "It is under way." : [launch];
  }
  const rig = await startRig(t, {
    dialect: "chat",
    small,
    checkpoints: { done: true },
    safeguards: { judge: "up/judge" },
  });
  Object.assign(rig.upstream.models, { judge: () => "ALLOW", big: () => "APPROVE" });
  CLAUDE.prepare(rig);
  const terminal = await rig.terminal("claude", [], QUIET.claude.env);
  await terminal.shows(CLAUDE.ready);
  await terminal.send(TASK, wasAsked(rig, TASK));
  await terminal.shows(/It is under way/);
  finish("Made the second.");
  await terminal.shows(/It is made/);
  await terminal.shows(/It is made[\s\S]*The advisor approved the finished work/);
  assert.deepEqual(
    rig.upstream.requestsTo("big").map((seen) => seen.has("It is made.")),
    [true],
  );
});

test("Claude Code's default model is the route, at its own context size", async (t) => {
  const rig = await startRig(t, { dialect: "chat", small: () => "Hello." });
  CLAUDE.prepare(rig);
  const terminal = await rig.terminal("claude", [], QUIET.claude.env);
  await terminal.shows(CLAUDE.ready);
  await terminal.send("/model", async () => /default model/.test(await terminal.screen()));
  assert.match(await terminal.screen(), /default model \(currently coder\)/);
});

test("opencode shows the consultation that @advisor asks for", async (t) => {
  const rig = await startRig(t, { dialect: "chat", small: (seen) => (seen.has(ADVICE) ? "Advised." : "A title") });
  const advise = heldAdvisor(rig.upstream);
  const terminal = await rig.terminal("opencode", [], QUIET.opencode.env);
  await terminal.shows(/coder Conferee/);
  await terminal.send("Is it safe, @advisor or not?", () => rig.upstream.requests.length);
  await terminal.shows(/Consulting up\/big on your question/);
  await advise(terminal, ADVICE);
  await terminal.shows(/Advised\./);
});
