import { expect, test } from "vitest";
import { conversationOf, speakerOf } from "../../src/clients/identify.ts";
import { effectOf, outcomeOf } from "../../src/clients/transcript/calls.ts";
import {
  isBoilerplate,
  personsWords,
  projectInstructionsIn,
  relayedWords,
} from "../../src/clients/transcript/notes.ts";
import { startsTask, wasCompacted } from "../../src/clients/transcript/task.ts";
import { resultOf, said, text } from "../../src/core/transcript.ts";

const call = (name, input, namespace) => ({ kind: "call", id: "1", name, namespace, arguments: JSON.stringify(input) });

test.each([
  "ls -la src/*.ts",
  "cd src && grep -rn 'a > b' . 2>/dev/null | sort | uniq -c | head -5",
  "git -C app log --oneline -3; git status\ngit branch --show-current",
  "sed -n '1,80p' a.ts 2>&1",
  'find . -name "*.go"',
])("the command %j only reads", (command) => {
  const calls = [call("Bash", { command }), call("bash", { command }), call("exec_command", { cmd: command })];
  expect(calls.map(effectOf)).toEqual(["read", "read", "read"]);
});

test.each([
  "cat a > b",
  "ls\nrm a",
  "ls # look\nrm a",
  'echo "$(rm a)"',
  "cat <<EOF\na\nEOF",
  "sed -i s/a/b/ a.ts",
  "sed -n 1p a.ts -i",
  "find . -delete",
  "sort -o a a",
  "git branch -D old",
  "git diff --output=a",
  "ls & rm a",
  "npm test",
  "echo ${",
  undefined,
])("the command %j counts as a change", (command) => expect(effectOf(call("Bash", { command }))).toBe("change"));

test.each([
  [call("Read", {}), "read"],
  [call("Agent", { subagent_type: "Explore" }), "read"],
  [call("Agent", { subagent_type: "general-purpose" }), "change"],
  [call("Write", { file_path: "/home/a/.claude/plans/tidy.md" }), "plan"],
  [call("Write", { file_path: "/home/a/.claude/plans/../../a.md" }), "change"],
  [call("edit", { filePath: ".opencode/plans/tidy.md" }), "plan"],
  [call("read", {}, "mcp__mail"), "change"],
  [call("constructor", {}), "change"],
])("the call %j has the effect %s", (made, effect) => expect(effectOf(made)).toBe(effect));

test.each([
  ["Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code 2\nOutput:\n", undefined, "failed"],
  ["Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code 0\nOutput:\nerror: in a log", undefined, "ok"],
  ["apply_patch verification failed: no such line", undefined, "failed"],
  ["<returncode>1</returncode>", undefined, "failed"],
  ["Error: in a log", false, "ok"],
  ["No.", true, "failed"],
  ["The user doesn't want to proceed with this tool use.", true, "refused"],
  ["FileNotFoundError: a.ts", undefined, "failed"],
  ["fatal: not a git repository", undefined, "failed"],
  ["Command failed with exit code 1", undefined, "failed"],
  ["An error occurred while running the tool. Please try again.", undefined, "failed"],
  ['{"success": false, "message": "No such order."}', undefined, "failed"],
  ['{"exitCode": 2}', undefined, "failed"],
  ["a.ts\nerror.ts", undefined, "ok"],
  ["The log:\nTypeError: a is undefined", undefined, "ok"],
  ["exec command rejected by user", undefined, "refused"],
  ["The user rejected permission to use this specific tool call.", undefined, "refused"],
])("the result %j with the flag %s is %s", (content, flag, outcome) =>
  expect(outcomeOf(resultOf("1", content, flag))).toBe(outcome),
);

test.each([
  "<system-reminder>\nMind the date.\n</system-reminder>\n",
  '<system-reminder id="a153cf7f297d10aa">\nWhat the user said to the coordinator.\n</system-reminder id="a153cf7f297d10aa">\n',
  "[handback-send-enforce] Your report has not been delivered.",
  "Base directory for this skill: /skills/tidy\n\nTidy up.",
  "Stop hook feedback:\nRun the tests.",
  "<task-notification>\nIt ended.\n</task-notification>",
  '<hook_prompt hook_run_id="1">Run the tests.</hook_prompt>',
  "<skill>\nTidy up.\n</skill>",
  "[Request interrupted by user]",
  "Continue if you have next steps",
])("the note %j starts no task", (note) => expect(startsTask(said("user", note))).toBe(false));

test("a skill's text starts no task, however it begins", () => {
  expect(startsTask({ role: "user", parts: [resultOf("1", "Launching skill: tidy"), text("Tidy up.")] })).toBe(false);
  expect(startsTask({ role: "user", parts: [resultOf("1", "ok"), text("Tidy up.")] })).toBe(true);
});

test.each(["system-reminder", 'system-reminder id="1"'])("a person's words are found beside a note in <%s>", (tag) => {
  const note = `<${tag}>Mind the date.</${tag}>`;
  expect([`${note}\nFix it.`, `Fix it.\n${note}`].map((each) => personsWords(said("user", each)))).toEqual([
    "Fix it.",
    "Fix it.",
  ]);
});

test("what a person said to the main agent is relayed in a subagent's notes, and other background is not", () => {
  const note = (heading) => `<system-reminder id="1">\n${heading}:\n  Keep the API.\n</system-reminder id="1">\n`;
  expect(relayedWords(note("What the user said to the coordinator session (background)")).trim()).toBe("Keep the API.");
  expect(relayedWords(note("Background recorded in the coordinator session"))).toBeUndefined();
});

test("a compaction belongs to the task that it interrupted", () => {
  const summary = said("user", "Another language model started to solve this problem, and left a summary.");
  expect(wasCompacted([said("user", "Fix it."), summary])).toBe(true);
  expect(wasCompacted([summary, said("user", "Fix it.")])).toBe(false);
});

test("a project's instructions are found in an agent's prompt, and an application's prompt is not boilerplate", () => {
  const prompt =
    "You are opencode, a tool.\nInstructions from: AGENTS.md\nUse tabs.\nSkills provide specialized instructions";
  const reminder =
    "<system-reminder>\nCodebase and user instructions follow.\n\nContents of CLAUDE.md (project instructions):\n\nUse tabs.\n</system-reminder>";
  for (const each of [prompt, reminder]) expect(projectInstructionsIn(each)).toMatch(/^\w+ (from|of).*Use tabs\.$/s);
  expect([prompt, "You are a travel agent."].map(isBoilerplate)).toEqual([true, false]);
});

const codex = (fields) => ({ "session-id": "s", "x-codex-turn-metadata": JSON.stringify(fields) });

test.each([
  [{ "x-claude-code-session-id": "s" }, "claude", "main"],
  [{ "x-claude-code-session-id": "s", "x-claude-code-agent-id": "a" }, "claude", "subagent"],
  [codex({ request_kind: "turn", thread_source: "subagent", thread_id: "a" }), "codex", "subagent"],
  [codex({ request_kind: "turn", thread_source: "thread_title" }), "codex", "side"],
  [{ "user-agent": "opencode/1", "x-session-id": "a", "x-parent-session-id": "s" }, "opencode", "subagent"],
  [{ "x-session-id": "s" }, undefined, "main"],
])("the headers %j are from %s, as %s", (headers, agent, role) => {
  const speaker = speakerOf({ tools: [{}], messages: [] }, headers);
  expect([speaker.agent?.name, speaker.role, speaker.id]).toEqual([agent, role, role === "subagent" ? "a" : undefined]);
  expect(conversationOf(headers)).toBe("s");
});
