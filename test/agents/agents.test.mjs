import { describe, test } from "node:test";
import { AGENTS, PATCHING_CODEX } from "./agents.mjs";
import { DIALECTS, startRig } from "./rig.mjs";
import { finishesTask } from "./task.mjs";

for (const [name, agent] of Object.entries(AGENTS)) {
  describe(name, () => {
    for (const dialect of DIALECTS)
      test(`finishes a task and resumes with its advice, on a ${dialect} upstream`, async (t) =>
        finishesTask(await startRig(t, { dialect }), agent));
  });
}

test("Codex runs a call to its free-text tool from a model that has only functions", async (t) =>
  finishesTask(await startRig(t, { dialect: "messages", route: "gpt-5.5" }), PATCHING_CODEX));
