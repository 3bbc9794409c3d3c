import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { routeAdvisors } from "../../src/advisor/advisor.ts";
import { buildBrief } from "../../src/advisor/brief/build-brief.ts";
import { readRecord } from "../../src/advisor/brief/read-record.ts";
import { estimatePrompt } from "../../src/core/estimate.ts";
import { resultOf, said, textOf } from "../../src/core/transcript.ts";
import { redact } from "../../src/redact/redact.ts";
import { call, inTurn, startRoute, wholeText, work } from "../support/routes.js";
import { ADVICE, DIALECTS } from "../support/scripts.js";

const [advisor] = routeAdvisors([{}], []);
const briefOf = (transcript, trigger = "done", room = 100_000) =>
  buildBrief(advisor, { trigger, tools: [], transcript }, { room, redact });
const shown = (transcript, trigger) => textOf(briefOf(transcript, trigger).messages[1].parts, "\n");

let ids = 0;
function step(name, input, output = "ok", isError) {
  const id = `call_${ids++}`;
  const raw = typeof input === "string" ? input : JSON.stringify(input);
  return [
    { role: "assistant", parts: [{ kind: "call", id, name, arguments: raw }] },
    { role: "user", parts: [resultOf(id, output, isError)] },
  ];
}
const long = (word) => `${"filler line\n".repeat(300)}${word}\n${"filler line\n".repeat(300)}`;
const reads = (count) =>
  Array.from({ length: count }, (_, n) => step("Read", { file_path: `${n}.ts` }, `start of ${n}\n${long("")}`)).flat();
const task = (request, steps, reply = "Done.") => [said("user", request), ...steps, said("assistant", reply)];
const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;

describe("what it holds", () => {
  test("all that the user said, with the current request marked, and no earlier task's output", () => {
    const text = shown([...task("Keep the API as it is.", reads(3), "Noted."), ...task("Now fix the parser.", [])]);
    expect(text).toMatch(/#1 user">\nKeep the API.*#2-4 left out: Read ×3.*Noted.*CURRENT REQUEST">\nNow fix/s);
    expect(text).not.toContain("filler");
  });

  test.each([
    ["Edit", { file_path: "a.ts", old_string: 'if (a) {\n  say("old");', new_string: 'if (a) {\n  say("new");' }],
    ["edit", { filePath: "a.ts", oldString: 'if (a) {\n  say("old");', newString: 'if (a) {\n  say("new");' }],
    ["change", { path: "a.ts", edits: [{ oldText: 'if (a) {\n  say("old");', newText: 'if (a) {\n  say("new");' }] }],
    ["apply_patch", '*** Update File: a.ts\n if (a) {\n-  say("old");\n+  say("new");'],
  ])("an edit by %s as a diff, however many reads follow it", (name, input) => {
    expect(shown(task("Fix it.", [...step(name, input), ...reads(30)]))).toContain(
      'a.ts\n if (a) {\n-  say("old");\n+  say("new");',
    );
  });

  test("errors, what commands printed and the latest results, but only a line for older reads", () => {
    const failing = step("Bash", { command: "make" }, `Exit code 2\n${long("")}no rule for lexer.o`);
    const passing = step("Bash", { command: "npm test" }, `${long("")}41 passed`);
    const text = shown(task("Fix it.", [...failing, ...passing, ...reads(12)]));
    expect(text).toMatch(/error from Bash">\nExit code 2.*no rule for lexer.o.*41 passed/s);
    expect(text.match(/start of \d+/g)).toEqual([7, 8, 9, 10, 11].map((n) => `start of ${n}`));
    expect(text).toMatch(/#4 Read file_path: 0.ts → \d+ characters left out/);
  });

  test("more of what was read when the executor asks what to do, but not a file that has changed since", () => {
    const transcript = task("Fix it.", [...reads(8), ...step("Write", { file_path: "6.ts", content: "new" })]);
    expect(
      shown(transcript, "executor")
        .match(/(?<=start of )\d/g)
        .join(""),
    ).toBe("0123457");
  });

  test("the changes of a task that the user broke into", () => {
    const edit = step("Write", { file_path: "a.ts", content: "never reviewed" });
    expect(shown([said("user", "Fix it."), ...edit, ...task("Use tabs.", [])])).toContain("never reviewed");
  });

  test("what the user said through the agent, even in an earlier task", () => {
    const steps = [
      ...step("Edit", {}, "The user doesn't want to proceed with this tool use. The user said:\nnot that file", true),
      ...step("AskUserQuestion", {}, "Which one? = the second"),
      ...step("Read", {}, long("") + reminder("The user sent a new message while you were working:\nand be quick")),
    ];
    expect(shown([...task("Fix it.", steps), ...task("Go on.", [])])).toMatch(/not that file.*second.*be quick/s);
  });

  test("a reminder once, as the harness's and not the user's", () => {
    const note = reminder(`Mind the to-do list. ${long("")}`);
    const steps = [0, 1, 2].flatMap((n) => [...step("Read", { n }, `text\n${note}`), said("user", note)]);
    const text = shown(task("Fix it.", [...steps, ...step("Read", {})]));
    expect(text.match(/.*Mind the to-do/g)).toEqual([expect.stringContaining("note from the harness")]);
  });

  const billing = (entry) => said("system", `x-anthropic-billing-header: cc_version=2.1; cc_entrypoint=${entry};`);
  const identity = said("system", "You are a Claude agent, built on Anthropic's Claude Agent SDK.");
  const ownPrompt = (own, added) =>
    said("system", `You are an interactive agent that helps users.\n# Context management\n${own}\n\n${added}`);
  test.each([
    ["one in place of an agent's own", [billing("sdk-cli"), identity, said("system", long("RULE"))], true],
    ["one added to an agent's own", [billing("cli"), identity, ownPrompt("Go on.", long("RULE"))], true],
    ["what stands around that", [billing("cli"), identity, ownPrompt("RULE", "Hm.\n\ngitStatus: RULE")], false],
    ["an application's", [said("system", long("RULE"))], true],
    ["that of an application built on an agent", [billing("sdk-ts"), said("system", long("RULE"))], true],
    ["an agent's own", [said("system", `You are Claude Code. ${long("RULE")}`)], false],
    ["an agent's own, in new words", [billing("cli"), said("system", long("RULE"))], false],
    ["the project's", [said("system", `You are opencode. ${long("")}\nInstructions from: AGENTS.md\nRULE`)], true],
    ["the project's, in a note", [said("user", reminder(`Contents of /app/CLAUDE.md:\n${long("RULE")}`))], true],
  ])("of the instructions, %s: %#", (_, opening, isKept) => {
    expect(shown([...opening, ...task("One.", reads(1)), ...task("Two.", [])]).includes("RULE")).toBe(isKept);
  });

  test("no secret from an edit, whose diff would part it from its name", () => {
    const env = (value) => `- name: DB_PASSWORD\n  value: ${value}`;
    const edit = step("Edit", { file_path: "a", old_string: env("example-1111"), new_string: env("example-2222") });
    const text = shown(task("Rotate it.", [...edit, ...step("login", { password: "example-3333" })]));
    expect(text).toMatch(/value: \[redacted\]\n\[the change is in text that is not shown\].*password: \[redacted\]/s);
    expect(text).not.toContain("example-");
  });

  test("the first request and the project's instructions, even in a small window", () => {
    const rules = said("user", reminder("Contents of /app/CLAUDE.md:\nRULE"));
    const chatter = Array.from({ length: 20 }, () => task(long("more"), [])).flat();
    const { messages } = briefOf([billing("cli"), rules, ...task("Port the parser.", []), ...chatter], "done", 12_000);
    expect(textOf(messages[1].parts)).toMatch(/RULE.*Port the parser.*blocks left out/s);
  });

  test("any session fits its room, and keeps its request and its last edit", () => {
    const text = fc
      .tuple(fc.constantFrom("word\n", "漢字", "😀", "<quoted>"), fc.nat(6000))
      .map(([s, n]) => s.repeat(n));
    const steps = fc.array(fc.tuple(fc.constantFrom("Read", "Bash", "Write"), text, fc.boolean()), { maxLength: 30 });
    fc.assert(
      fc.property(steps, fc.integer({ min: 3000, max: 40_000 }), (steps, room) => {
        const made = steps.flatMap(([name, text, fails]) => step(name, { path: "a", content: text }, text, fails));
        const last = step("Write", { file_path: "z.ts", content: "the last edit" });
        const { messages } = briefOf(task("The task.", [...made, ...last]), "done", room);
        expect(estimatePrompt({ messages, tools: [] })).toBeLessThanOrEqual(room);
        expect(textOf(messages[1].parts)).toMatch(/The task\..*the last edit/s);
        expect(textOf(messages[1].parts).isWellFormed()).toBe(true);
      }),
      { seed: 3, numRuns: 40 },
    );
  });
});

describe("reading what was left out", () => {
  const output = `${long("the answer is 42")}db_password=example-4471\n${long("")}`;
  const { record } = briefOf([...task("Look.", step("Read", { file_path: "a.ts" }, output)), ...task("Go on.", [])]);
  const read = (input, tokens = 1000) => textOf(readRecord(record, input, { tokens, redact }), "\n");

  test("page by page gives all of an item, masked", () => {
    let all = "";
    for (let offset = "0"; offset; ) {
      const page = read({ items: "#2", offset: Number(offset) });
      all += /result of Read">\n(.*)\n<\/quoted>/s.exec(page)[1];
      offset = /offset (\d+)/.exec(page)?.[1];
    }
    expect(all).toBe(redact(output));
  });

  test("a search finds text, and never a piece of a secret", () => {
    expect(read({ search: "THE ANSWER" })).toMatch(/#2 result of Read.*the answer is 42/s);
    expect(read({ search: "example-44" })).toBe(read({ search: "example-99" }));
  });

  test("a number that isn't there is said so", () => expect(read({ items: "90-99" })).toContain("no such item"));

  const route = { checkpoints: { done: true } };
  const small = () => inTurn([call("read")], [call("edit")], "Done.");
  const results = (step) => (step ? "ok" : long(long("the answer is 42")));

  test.each(DIALECTS)("an advisor on %s asks for it within one consultation", async (up) => {
    const big = (seen) => (seen.results.length ? "APPROVE" : [call("read_record", { search: "the answer" })]);
    const gateway = await startRoute({ up, route, models: { small: small(), big } });
    await work(gateway.agent("chat"), "Fix it.", results);
    expect(gateway.briefs().map((seen) => seen.has("is 42"))).toEqual([false, true]);
    expect(wholeText(gateway.briefs()[0])).toMatch(/Look first at these calls: .*#\d+ edit/);
    expect(await gateway.consultations()).toMatchObject([{ verdict: "approve" }]);
  });

  test("lookups end where the budget does, with advice, and count as one consultation", async () => {
    const big = (seen) => ({
      parts: [seen.has("budget has no room") ? ADVICE : call("read_record", { items: "3" })],
      usage: { input: Math.ceil(wholeText(seen).length / 4), output: 10 },
    });
    const limited = { checkpoints: { done: true }, budget: { usd: 0.1, consultations: 1 } };
    const gateway = await startRoute({ route: limited, models: { small: inTurn([call("edit")], "Done."), big } });
    await work(gateway.agent("chat"), "Fix it.", () => long("").repeat(20));
    expect(await gateway.consultations()).toMatchObject([{ advice: ADVICE }]);
    expect(gateway.briefs()[1].results[0]).toContain("filler");
    expect((await gateway.turns()).reduce((sum, turn) => sum + turn.cost_usd, 0)).toBeLessThan(0.15);
  });

  test("an advisor that takes no tools gets the full brief", async () => {
    const big = (seen) => (seen.tools.length ? { status: 400, message: "big does not support tools" } : "APPROVE");
    const gateway = await startRoute({ up: "chat", route, models: { small: small(), big } });
    await work(gateway.agent("chat"), "Fix it.", results);
    expect(gateway.briefs().at(-1).has("is 42")).toBe(true);
    expect(await gateway.consultations()).toMatchObject([{ verdict: "approve" }]);
  });
});

describe("caching", () => {
  const marked = ({ body }) => body.messages[0].content.filter((block) => block.cache_control).map(({ text }) => text);

  test.each([
    ["a lone final review writes nothing", {}, [[call("edit")], "Done."], [0]],
    ["unless the route asks for it", { caching: { type: "ephemeral" } }, [[call("edit")], "Done."], [1]],
    ["consultations in one task share an opening", {}, [[call("advisor")], [call("edit")], "Done."], [1, 1]],
  ])("%s", async (_, advisor, replies, marks) => {
    const models = { small: inTurn(...replies), big: () => "APPROVE" };
    const gateway = await startRoute({ advisor, route: { checkpoints: { done: true } }, models });
    await work(gateway.agent("chat"), "Fix it.");
    expect(gateway.briefs().map((seen) => marked(seen).length)).toEqual(marks);
    expect(new Set(gateway.briefs().flatMap(marked)).size).toBeLessThanOrEqual(1);
  });
});

describe("an advisor that thinks", () => {
  const thinker = { models: { big: { thinks_by_default: true } } };
  const caps = (gateway) => gateway.briefs().map(({ body }) => body.max_completion_tokens ?? body.max_tokens);

  test.each([
    [{}, undefined, 2048],
    [{}, thinker, 10_240],
    [{ reasoning: { effort: "high" } }, undefined, 18_432],
    [{ max_tokens: 1000 }, thinker, 1000],
  ])("with %j on %j gets a cap of %d", async (advisor, config, cap) => {
    const gateway = await startRoute({ up: "chat", advisor, config });
    await gateway.agent("chat").say("Go.");
    expect(caps(gateway)).toEqual([cap]);
  });

  test.each([
    [{ parts: [{ thought: "Let me see" }], stop: "length" }, [2048, 8192]],
    [{ parts: ["<think>Let me see"], stop: "length" }, [2048, 8192]],
    [{ parts: [" "] }, [2048, 2048]],
  ])("and replies %j is asked once more", async (first, expected) => {
    const gateway = await startRoute({ up: "chat", models: { big: inTurn(first, `<think>Hm.</think>${ADVICE}`) } });
    await gateway.agent("chat").say("Go.");
    expect(caps(gateway)).toEqual(expected);
    expect(await gateway.consultations()).toMatchObject([{ status: "ok", advice: ADVICE }]);
  });

  test("and never advises is asked only twice", async () => {
    const gateway = await startRoute({ models: { big: () => ({ parts: [{ thought: "Hm" }], stop: "length" }) } });
    expect((await gateway.agent("chat").say("Go.")).texts).toContain("Answer.");
    expect(gateway.briefs()).toHaveLength(2);
  });
});
