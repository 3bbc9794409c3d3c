import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ADVICE } from "./rig.mjs";

const WORD = "marmalade";

/**
 * An executor thinks, consults, reads a file, writes a copy, consults again and answers, then takes a follow-up.
 * The second consultation is in a reply without client calls, so only its text can lead back to it.
 */
export async function finishesTask(rig, agent) {
  const consult = { call: "advisor" };
  const steps = [
    () => [{ thought: "Better to ask." }, "Asking first.", consult],
    () => [{ thought: "Read it, then." }, agent.read(rig.work, "source.txt")],
    ({ results }) => [agent.write(rig.work, "copy.txt", results.at(-1).includes(WORD) ? WORD : "unread")],
    () => [consult],
    (seen) => [{ thought: "All done." }, seen.has("Anything else?") ? "Nothing else." : "Copied."],
  ];
  rig.upstream.models.small = (seen) => (seen.tools.length ? steps[seen.results.length](seen) : "A title");
  rig.upstream.requests.length = 0;
  writeFileSync(join(rig.work, "source.txt"), WORD);
  rmSync(join(rig.work, "copy.txt"), { force: true });

  assert.match(await agent.say(rig, "Copy source.txt to copy.txt."), /Copied\./);
  assert.equal(readFileSync(join(rig.work, "copy.txt"), "utf8").trim(), WORD);
  assert.match(await agent.say(rig, "Anything else?", true), /Nothing else\./);

  const prompts = rig.upstream.requestsTo("small").filter(({ tools }) => tools.length);
  const last = prompts.at(-1);
  assert.deepEqual(
    last.results.map((result) => result.includes(ADVICE)),
    [true, false, false, true],
  );
  for (const thought of ["Better to ask.", "Read it, then.", "All done."]) assert.ok(last.has(thought), thought);
  prompts.slice(1).forEach(({ parts }, index) => {
    const before = prompts[index].parts;
    assert.deepEqual(parts.slice(0, before.length), before, `prompt ${index + 2} extends the one before`);
  });
  assert.equal(rig.upstream.requestsTo("big").length, 2);
  const turns = await rig.turns();
  assert.deepEqual(
    turns.filter((turn) => turn.status !== "ok" || turn.restore_misses),
    [],
  );
}
