import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { grade } from "../../src/evaluate/trials/graders.ts";
import { until } from "../support/cli.js";
import { scratchFolder } from "../support/gateway.js";

const graded = (graders, answer, means) =>
  grade({ prompt: "Q", ...graders }, answer, {
    cwd: scratchFolder(),
    timeoutMs: 10_000,
    signal: new AbortController().signal,
    ...means,
  });

test.each([
  [{ equals: "4\n" }, " 4\n", true],
  [{ equals: "4" }, "42", false],
  [{ equals: "café" }, "cafe\u0301", true],
  [{ contains: "Paris" }, "In Paris.", true],
  [{ contains: "Paris" }, "In paris.", false],
  [{ regex: "(?i)^\\p{L}+ paris$\n" }, "À Paris", true],
  [{ regex: "^4$" }, "3\n4", false],
  [{ contains: "4", regex: "^\\d$" }, "It is 4", false],
  [{ command: "grep -qx 4" }, "4", true],
  [{ command: "grep -qx 4" }, "5", false],
])("grades by %j the answer %j", async (graders, answer, passes) => {
  expect(await graded(graders, answer)).toEqual(passes ? undefined : expect.any(String));
});

test("gives a command the answer as input alone, and no keys", async () => {
  vi.stubEnv("OPENAI_API_KEY", "test-key");
  onTestFinished(() => vi.unstubAllEnvs());
  const cwd = scratchFolder();
  const answer = "'; touch ran; $(touch ran)";
  await graded({ command: "cat > input; env > variables" }, answer, { cwd });
  expect(readFileSync(join(cwd, "input"), "utf8")).toBe(answer);
  expect(readFileSync(join(cwd, "variables"), "utf8")).not.toMatch(/test-key|touch/);
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("lets a command ignore a long answer, and leave a child behind", async () => {
  expect(await graded({ command: "sleep 60 & true" }, "x".repeat(1_000_000))).toBeUndefined();
});

test("quotes the end of a failing command's output", async () => {
  expect(await graded({ command: "seq 100000; exit 2" }, "")).toMatch(
    /^The command ended with code 2\..{400,510}100000$/s,
  );
});

test("fails an answer whose command runs too long", async () => {
  expect(await graded({ command: "sleep 60" }, "", { timeoutMs: 50 })).toBe("The command took more than 0.05 s.");
});

test("ends a command's children when it is interrupted", async () => {
  const [cwd, leaving] = [scratchFolder(), new AbortController()];
  const grading = graded({ command: "sleep 60 & echo $! > pid; wait" }, "", { cwd, signal: leaving.signal });
  const pid = await until(() => existsSync(join(cwd, "pid")) && Number(readFileSync(join(cwd, "pid"), "utf8")));
  leaving.abort();
  await expect(grading).rejects.toThrow();
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow(), 10_000);
});

test("gives no grade when the command does not exist", async () => {
  await expect(graded({ command: "./no-such-check" }, "")).rejects.toThrow(/could not be run.*no-such-check/);
});

test.each([
  ["It could FAIL, but no.\n**PASS**", true],
  ["Verdict: Pass.", true],
  ["PASS was tempting.\nFAIL", false],
])("reads the verdict in %j", async (reply, passes) => {
  const reason = await graded({ judge: "Is polite" }, "Hello", { askJudge: async () => reply });
  expect(reason).toEqual(passes ? undefined : `The judge said: ${reply}`);
});

test.each(["It does not pass.", ""])("gives no grade when the judge says only %j", async (reply) => {
  await expect(graded({ judge: "Is polite" }, "Hello", { askJudge: async () => reply })).rejects.toThrow(
    /PASS or FAIL/,
  );
});
