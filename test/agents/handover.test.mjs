import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AGENTS } from "./agents.mjs";
import { startRig } from "./rig.mjs";

for (const name of ["Claude Code", "Codex", "opencode"])
  test(`${name}: the strong model starts each task, and the executor goes on from its first change`, async (t) => {
    const agent = AGENTS[name];
    const rig = await startRig(t, { dialect: "messages", handover: { plan_first: true } });
    const steps = [
      [{ thought: "Look first." }, agent.read(rig.work, "source.txt")],
      [{ thought: "Now plan." }, "1. Copy it. 2. Say so.", agent.write(rig.work, "copy.txt", "jam")],
    ];
    rig.upstream.models.big = (seen) => steps[seen.results.length] ?? "Nothing else.";
    rig.upstream.models.small = (seen) => (seen.tools.length ? [{ thought: "All done." }, "Copied."] : "A title");
    writeFileSync(join(rig.work, "source.txt"), "jam");

    assert.match(await agent.say(rig, "Copy source.txt to copy.txt."), /Copied\./);
    assert.equal(readFileSync(join(rig.work, "copy.txt"), "utf8").trim(), "jam");
    assert.match(await agent.say(rig, "Anything else?", true), /Nothing else\./);

    const own = rig.upstream.requestsTo("small").filter(({ tools }) => tools.length);
    assert.deepEqual(
      own.map((seen) => seen.has("1. Copy it.")),
      [true],
    );
    const strong = rig.upstream.requestsTo("big");
    assert.equal(strong.length, 3);
    strong.slice(1).forEach(({ parts }, index) => {
      const before = strong[index].parts;
      assert.deepEqual(parts.slice(0, before.length), before, `prompt ${index + 2} extends the one before`);
    });
  });
