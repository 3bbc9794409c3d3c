import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { CLI, until } from "../support/cli.js";
import { ANSWER, DROP, jobWorkspace, QUESTION } from "../support/planned-job.js";

const [ENTER, DOWN, CTRL_C, CTRL_U] = ["\r", "\x1b[B", "\x03", "\x15"];
const [APPROVE, DENY, EDIT] = [1, 2, 3].map((place) => DOWN.repeat(place) + ENTER);
const MENU = "Decide later";

/** `conferee run` in a terminal of 80 columns. `on` waits for new text to appear, and then types. */
async function runAtTerminal(job, agent) {
  const { launch, effects } = await jobWorkspace(job, agent);
  const command = `stty cols 80 rows 40; exec '${process.execPath}' '${CLI}' run 'Drop it.'`;
  const running = launch("script", ["--quiet", "--return", "--command", command, "/dev/null"]);
  const screen = () => stripVTControlCharacters(running.out);
  let read = 0;
  return {
    effects,
    async on(text, keys = "") {
      await until(() => screen().includes(text, read));
      read = screen().indexOf(text, read) + text.length;
      running.child.stdin.write(keys);
    },
    ended: () => running.exited.then(({ code }) => ({ code, screen: screen(), effects: effects() })),
  };
}

test("a person answers, reads the plan, approves it, and sees the review and the cost", async () => {
  const { on, ended } = await runAtTerminal({ asks: true });
  await on(QUESTION);
  await on("Your answer", ANSWER + ENTER);
  await on(MENU, APPROVE);
  const { screen, ...result } = await ended();
  expect(result).toEqual({ code: 0, effects: ["drop old"] });
  expect(screen).toMatch(/Risk.*│ high.*> db__drop.*ok: dropped old.*Review: succeeded.*Cost: \$0\.00/s);
});

test.each([
  ["denying", DENY, 4, "denied the plan"],
  ["a stray Enter", ENTER, 3, "conferee approve apr_"],
  ["Ctrl-C at the question", CTRL_C, 3, "conferee approve apr_"],
])("%s runs nothing", async (_, keys, code, text) => {
  const { on, ended } = await runAtTerminal();
  await on(MENU, keys);
  expect(await ended()).toEqual({ code, effects: [], screen: expect.stringContaining(text) });
});

test("a call that departs from the plan can be edited, and a bad edit is asked again", async () => {
  const { on, ended } = await runAtTerminal({ calls: [["db__drop", { table: "users" }]] });
  await on(MENU, APPROVE);
  await on('planned "old", called with "users"');
  await on(MENU, EDIT);
  await on("as JSON", `${CTRL_U}{"table":1}${ENTER}`);
  await on("don't fit");
  await on(MENU, EDIT);
  await on("as JSON", `${CTRL_U}{"table":"tmp"}${ENTER}`);
  expect(await ended()).toMatchObject({ code: 0, effects: ["drop tmp"] });
});

test("Ctrl-C during a call cancels the run, and no later step runs", async () => {
  const { on, effects, ended } = await runAtTerminal({ planned: [["db__hang", DROP[1]], DROP] });
  await on(MENU, APPROVE);
  await until(() => effects().length);
  await on("> db__hang", CTRL_C);
  expect(await ended()).toEqual({ code: 4, effects: ["hang old"], screen: expect.stringContaining("cancelled") });
});
