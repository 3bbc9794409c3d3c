import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AGENTS } from "./agents.mjs";
import { ADVICE, startRig } from "./rig.mjs";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

for (const [images, outcome] of [
  [true, "reaches the executor"],
  [false, "is described for an executor that can't see"],
])
  test(`an image that opencode reads ${outcome}`, async (t) => {
    const { opencode } = AGENTS;
    const small = (seen) => (seen.tools.length && !seen.results.length ? [opencode.read(rig.work, "a.png")] : "Seen.");
    const rig = await startRig(t, { dialect: "messages", small, profile: { images } });
    writeFileSync(join(rig.work, "a.png"), PNG, "base64");

    assert.match(await opencode.say(rig, "Look at a.png."), /Seen\./);
    const last = rig.upstream.requestsTo("small").find(({ results }) => results.length);
    assert.deepEqual([last.has(PNG), last.has(ADVICE)], [images, !images]);
  });
