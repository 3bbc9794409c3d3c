import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AGENTS, PATCHING_CODEX, QUIET } from "./agents.mjs";
import { startRig } from "./rig.mjs";

const RULE = "Always indent with seven spaces.";

for (const [name, agent, instructions, route] of [
  ["Claude Code", AGENTS["Claude Code"], "CLAUDE.md"],
  ["Codex", PATCHING_CODEX, "AGENTS.md", "gpt-5.5"],
  ["opencode", AGENTS.opencode, "AGENTS.md"],
]) {
  test(`a review of ${name}'s work shows the project's rules, the request and the change, and little else`, async (t) => {
    const rig = await startRig(t, { dialect: "messages", route, checkpoints: { done: true } });
    rig.upstream.models.big = () => "APPROVE";
    rig.upstream.models.small = ({ tools, results }) =>
      tools.length && !results.length ? [agent.write(rig.work, "note.txt", "marmalade")] : "Written.";
    writeFileSync(join(rig.work, instructions), RULE);
    await agent.say(rig, "Write the note.");
    const [{ parts }] = rig.upstream.requestsTo("big");
    const brief = parts.map(({ text }) => text).join("\n");
    assert.match(brief, /project's instructions">.*seven spaces.*CURRENT REQUEST">\n"?Write the note.*marmalade/s);
    assert.ok(brief.length < 6000, `the brief has ${brief.length} characters`);
  });
}

for (const option of ["--append-system-prompt", "--system-prompt"]) {
  test(`a brief has what Claude Code was given with ${option}, and not its own prompt`, async (t) => {
    const rig = await startRig(t, { dialect: "messages" });
    rig.upstream.models.big = () => "Go on.";
    rig.upstream.models.small = () => "Hello.";
    const prompt = `${"Be brief. ".repeat(200)}${RULE}`;
    await rig.launch("claude", ["-p", "@advisor Say hello.", option, prompt], QUIET.claude.env);
    const [asked] = rig.upstream.requestsTo("big");
    assert.deepEqual([asked.has(prompt), asked.has("Context management")], [true, false]);
  });
}
