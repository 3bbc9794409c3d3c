import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { CLI, workspace } from "../support/cli.js";

/** Every write to this device fails as on a full disk. */
const FULL = "/dev/full";

test.skipIf(!existsSync(FULL)).each(["usage --csv", "turns --format csv", "ask -m demo/executor Hello"])(
  "%s fails, and says why once, if its output can't be saved",
  async (command) => {
    const script = `"$0" "$1" ${command} </dev/null >${FULL}`;
    const { code, err } = await workspace().launch("sh", ["-c", script, process.execPath, CLI]).exited;
    expect(code).toBe(1);
    expect(err.match(/.*no space.*/g)).toEqual(["conferee: Can't write the output: no space left on device."]);
  },
);

test("a reader that leaves early is no failure", async () => {
  const { child, exited } = workspace().start("turns", "--format", "csv");
  child.stdout.destroy();
  expect(await exited).toMatchObject({ code: 0, err: "" });
});
