import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, workspace } from "../support/cli.js";
import { ADDRESS, examplesIn, patternOf } from "../support/docs.js";

const STEPS = examplesIn("sh", "yaml").filter(({ place }) => place.startsWith("docs/tutorial.md"));
const PRELUDE = `set -e; exec 2>&1 </dev/null; conferee() { "${process.execPath}" "${CLI}" "$@"; }`;

/** Costs move with the wording of our prompts. Whether one is zero, or a loss, still counts. */
const withoutAmounts = (text) => text.replace(/\$0\.(?!0000)\d{4}/g, "$N");

test("each step of the tutorial prints what the page shows", { timeout: 60_000 }, async () => {
  const { folder, launch, serve } = workspace();
  let url;
  for (const { place, language, code, next } of STEPS) {
    if (language === "yaml") writeFileSync(join(folder, "conferee.yaml"), code);
    else if (code === "conferee serve\n") ({ url } = await serve());
    else {
      const commands = code.replaceAll(ADDRESS, url).replace("conferee reload", `$& --url ${url}`);
      const { code: exitCode, out } = await launch("sh", ["-c", `${PRELUDE}\n${commands}`]).exited;
      expect(exitCode, `${place}: ${out}`).toBe(0);
      if (next?.language === "text")
        expect(withoutAmounts(out), place).toMatch(new RegExp(patternOf(withoutAmounts(next.code.trim()))));
    }
  }
  expect(url).toBeDefined();
});
