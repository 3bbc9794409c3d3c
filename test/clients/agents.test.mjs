import { describe, test } from "node:test";
import { AGENTS } from "./agents.mjs";
import { DIALECTS } from "./rig.mjs";
import { finishesTask } from "./task.mjs";

for (const [name, agent] of Object.entries(AGENTS)) {
  describe(name, () => {
    for (const dialect of DIALECTS)
      test(`finishes a task and resumes with its advice, on a ${dialect} upstream`, (t) =>
        finishesTask(t, agent, dialect));
  });
}
