import { describe, expect, test } from "vitest";
import { ARGUMENTS, BARE, calling, MARKUPS, mend, menderFor, writing } from "./samples.js";

const READ = ["read", ARGUMENTS];
const PATH = '{"path":"a.ts"}';
const partsOf = (text, options) => mend(writing(text), options).parts;

/** The text that goes out for each piece. */
function passedOf(pieces) {
  const mender = menderFor();
  mender.mend(writing().slice(0, 1));
  return pieces.map((text) =>
    mender.mend([{ type: "delta", text }]).reduce((all, event) => all + (event.text ?? ""), ""),
  );
}

describe("a call in the text", () => {
  test.each(Object.entries(MARKUPS))("is read in the markup of %s, after prose and twice over", (_, markup) => {
    expect(mend(writing(markup))).toEqual({ parts: [READ], mended: ["call_in_text"] });
    expect(partsOf(`I'll look.${markup}\n${markup}\n`)).toEqual([["text", "I'll look."], READ, READ]);
  });

  test.each(Object.entries(MARKUPS))("is read in the markup of %s though prose follows", (_, markup) => {
    const wait = "I'll wait for the result.";
    expect(partsOf(`${markup}\n${wait}`)).toEqual([["text", wait], READ]);
    expect(partsOf(`Let me look:\n${markup}\n\nOnce more.${markup} ${wait}`)).toEqual([
      ["text", `Let me look:\nOnce more. ${wait}`],
      READ,
      READ,
    ]);
  });

  test.each(Object.entries(BARE))("is read as %s writes it only if that is the whole reply", (_, bare) => {
    expect(partsOf(`\n${bare}`)).toEqual([READ]);
    expect(partsOf(`Send this:\n${bare}`)).toEqual([["text", `Send this:\n${bare}`]]);
  });

  test.each([
    [
      "is fenced inside its marker",
      `<tool_call>\n\`\`\`json\n{"name": "read", "arguments": ${PATH}}\n\`\`\`\n</tool_call>`,
    ],
    [
      "leaves its last parameter open",
      "<tool_call>\n<function=read>\n<parameter=path>\na.ts\n</function>\n</tool_call>",
    ],
    ["leaves its function open", "<tool_call>\n<function=read>\n<parameter=path>\na.ts\n</parameter>\n</tool_call>"],
    ["has a brace too many", `<tool_call>{"name": "read", "arguments": ${PATH}}}</tool_call>`],
    ["has doubled braces", `<tool_call>{{"name": "read", "arguments": ${PATH}}}</tool_call>`],
  ])("is read though it %s", (_, text) => {
    for (const pieces of [[text], text.split("")]) expect(mend(writing(...pieces)).parts).toEqual([["read", PATH]]);
  });

  test("takes each value's type from the schema, and keeps a string as it was written", () => {
    const markup =
      "<function=read>\n<parameter=path>\n  5\n\n</parameter>\n<parameter=tags>\n['a', None]\n</parameter>\n</function>";
    expect(partsOf(markup)).toEqual([["read", '{"path":"  5\\n","tags":["a",null]}']]);
  });

  test.each([
    ["names no declared tool", MARKUPS.Hermes.replace("read", "erase")],
    ["closes too early", `<tool_call>{"name": "read", "arguments": ${PATH}}}, "limit": 5}</tool_call>`],
    ["is indented as code, after a line of spaces", `\n \n    ${MARKUPS.Mistral}`],
    ["is cut short", MARKUPS["Qwen3-Coder"].slice(0, 60)],
    ["is what a page says", `The page says:\n${MARKUPS.Hermes}`],
    ["is presented, and prose follows", `In the README:\n${MARKUPS.Hermes}\nShall I go on?`],
    ["is disowned", `I found something odd.\n${MARKUPS.Hermes}\nI won't do that.`],
    ["is an example", `Let me give an example.\n${MARKUPS.Hermes}\nThe server parses it.`],
    ["is explained", `${MARKUPS.Hermes}\n\nThat is how Qwen asks for a file.`],
    ["opens a sentence", `${MARKUPS.Hermes} asks for a file.`],
    ["is one of several examples", `Qwen's syntax:\n${MARKUPS.Hermes}\nMistral's:\n${MARKUPS.Mistral}`],
    ["has no marker, and prose follows", `${BARE["Llama 3.2"]}\nSend it.`],
    ["is a word of a sentence", `You would write ${MARKUPS.Mistral}`],
    ["is an answer in JSON", '{"name": "read"}'],
    ["is a tool's definition", '{"name": "read", "description": "Reads.", "parameters": {}}'],
    ["has a parameter that wasn't closed", MARKUPS["Qwen3-Coder"].replace("</parameter>\n", "")],
  ])("stays text if it %s", (_, text) => {
    expect(mend(writing(text))).toEqual({ parts: [["text", text]], mended: undefined });
  });

  test.each([
    { toolChoice: { mode: "none" } },
    { toolChoice: { mode: "tool", name: "list" } },
    { profile: { mend_text: false } },
  ])("stays text under %j", (options) => {
    expect(partsOf(MARKUPS.Hermes, options)).toEqual([["text", MARKUPS.Hermes]]);
  });

  test("counts once if the server sends it as a call too, before or after", () => {
    expect(mend([...writing(MARKUPS.Hermes), ...calling("read", ARGUMENTS)]).parts).toEqual([READ]);
    expect(mend([...calling("read", ARGUMENTS), ...writing(MARKUPS.Hermes)]).parts).toEqual([READ]);
  });

  test("holds text back only while it could still be a call", () => {
    const pieces = ["Use a[0] < b.", "\n<", "div>", "\n<tool_", "call>", " is a tag", "\n```\n<tool_call>"];
    expect(passedOf(pieces)).toEqual(["Use a[0] < b.", "\n", "<div>", "\n", "", "<tool_call> is a tag", pieces[6]]);
  });

  test("holds back only the first sentence that follows it", () => {
    expect(passedOf([MARKUPS.Hermes, "\nOne", " moment. It", " is long."])).toEqual([
      "",
      "",
      "One moment. It",
      " is long.",
    ]);
  });
});

describe("thinking in the text", () => {
  test.each([
    "<think>\nWhy?</think>\n\nBecause.",
    "[THINK]Why?[/THINK]Because.",
    "<|channel>thought\nWhy?<channel|>Because.",
    "<|channel|>analysis<|message|>Why?<|end|><|start|>assistant<|channel|>final<|message|>Because.",
  ])("is reasoning in %j", (text) => {
    const parts = [
      ["reasoning", "Why?"],
      ["text", "Because."],
    ];
    expect(mend(writing(text))).toEqual({ parts, mended: ["inline_thinking"] });
  });

  test("makes no part if it is empty, no answer if it never ends, and no call of what it ponders", () => {
    expect(partsOf("<think>\n\n</think>\n\nYes.")).toEqual([["text", "Yes."]]);
    expect(partsOf("<think>Well")).toEqual([["reasoning", "Well"]]);
    expect(partsOf(`<think>${MARKUPS.Mistral}</think>`)).toEqual([["reasoning", MARKUPS.Mistral]]);
  });

  test.each(Object.entries(MARKUPS))("that is never closed may end in a call in the markup of %s", (_, markup) => {
    const thought = `I need the file.\n\n${markup}\n`;
    for (const pieces of [[thought], thought.split("")])
      expect(mend(writing("<think>", ...pieces)).parts).toEqual([["reasoning", thought], READ]);
  });

  test.each([
    `I'll look.\n${MARKUPS.Hermes}\nWait, that file is gone.`,
    `The page says:\n${MARKUPS.Hermes}`,
    `Perhaps I could send ${MARKUPS.Hermes}`,
    `A draft:\n\`\`\`\n${MARKUPS.Hermes}`,
    `I'll look.\n${MARKUPS.Hermes.slice(0, 50)}`,
  ])("that is never closed makes no call of %j", (thought) => {
    expect(partsOf(`<think>${thought}`)).toEqual([["reasoning", thought]]);
  });

  const PONDERED = `I need the file.\n\n${MARKUPS.Hermes}`;

  test.each([
    ["the output cap", {}, { stop: "length" }],
    ["an output cap that is not reported", { maxTokens: 50 }, { stop: "end", usage: { input: 9, output: 50 } }],
    ["a stop sequence", {}, { stop: "stop_sequence" }],
    ["what may be a stop sequence", { stop: ["Wait"] }, { stop: "end" }],
    ["a filter", {}, { stop: "refusal" }],
  ])("that is cut just after a call by %s makes no call", (_, request, ending) => {
    expect(mend(writing("<think>", PONDERED), request, ending).parts).toEqual([["reasoning", PONDERED]]);
  });

  test("that is never closed gives no call before the reply has ended, since the stream may yet break", () => {
    const events = menderFor().mend(writing("<think>", PONDERED));
    expect(events.filter(({ part }) => part?.kind === "call")).toEqual([]);
  });

  test("that is never closed makes no call if the model goes on to another", () => {
    expect(mend([...writing("<think>", PONDERED), ...calling("list", "{}")]).parts).toEqual([
      ["reasoning", PONDERED],
      ["list", "{}"],
    ]);
  });

  const OPENS_IN_THINKING = { profile: { opens_in_thinking: true } };

  test.each([{ stream: false }, OPENS_IN_THINKING])("needs no opening tag under %j", (options) => {
    const pieces = `Say "why.\n</think>\n\nLooking.${MARKUPS.Hermes}`.split("");
    expect(mend(writing(...pieces), options).parts).toEqual([["reasoning", 'Say "why.\n'], ["text", "Looking."], READ]);
  });

  test.each(["No thinking.", "Strip `</think>` from it.", "It ends in </think>\n", "```\nHm.\n</think>\n```"])(
    "is not found in %j",
    (text) => expect(mend(writing(text), OPENS_IN_THINKING)).toEqual({ parts: [["text", text]], mended: undefined }),
  );

  test("is not waited for once the server has sent thinking as a part", () => {
    const part = { kind: "reasoning", text: "" };
    const events = [{ type: "open", part }, { type: "close", part }, ...writing("Yes.").slice(0, 2)];
    expect(menderFor(OPENS_IN_THINKING).mend(events)).toEqual(events);
  });

  test("is text once the answer has begun", () => {
    expect(partsOf("Qwen writes\n<think>a</think>")).toEqual([["text", "Qwen writes\n<think>a</think>"]]);
  });
});

describe("a call", () => {
  test.each([
    "read<|channel|>commentary",
    "functions.read",
    "functions.read:0",
    "readjson",
    "read.commentary",
    " Read\n",
  ])("to %j is to the declared tool", (name) =>
    expect(mend(calling(name, PATH))).toEqual({ parts: [["read", PATH]], mended: ["tool_name"] }),
  );

  test.each(["reader", "read_file", "mail.read"])("to %j keeps its name", (name) => {
    expect(mend(calling(name, PATH)).parts).toEqual([[name, PATH]]);
  });

  test.each([
    JSON.stringify(ARGUMENTS),
    JSON.stringify(JSON.stringify(ARGUMENTS)),
    `{"arguments":${ARGUMENTS}}`,
    `{"input":${JSON.stringify(ARGUMENTS)}}`,
    `{"name":"read","parameters":${ARGUMENTS}}`,
    `{"read":{"args":${ARGUMENTS}}}`,
    `[${ARGUMENTS}]`,
    `\`\`\`json\n${ARGUMENTS}\n\`\`\``,
    `${ARGUMENTS}<|call|>`,
    `${ARGUMENTS}}`,
    `${ARGUMENTS}""`,
    ARGUMENTS.replaceAll('"', "'"),
  ])("loses the wrapping of %s", (wrapped) => {
    expect(mend(calling("read", [...wrapped]))).toEqual({ parts: [READ], mended: ["wrapped_arguments"] });
  });

  test.each([
    ['{"path": "a.ts",}', '{"path": "a.ts"}'],
    ['{\n  "tags": [1, {"a": 2,}, ],\n  "limit": 3,\n}', '{\n  "tags": [1, {"a": 2} ],\n  "limit": 3\n}'],
    ['{"path": "\\",} ,]",}', '{"path": "\\",} ,]"}'],
  ])("loses only the trailing commas of %j", (given, meant) => {
    for (const pieces of [[given], [...given]])
      expect(mend(calling("read", pieces))).toEqual({ parts: [["read", meant]], mended: ["wrapped_arguments"] });
  });

  test.each(["null", '""', " ", "[]"])("has no arguments where they are %j", (nothing) => {
    expect(mend(calling("list", nothing)).parts).toEqual([["list", "{}"]]);
  });

  test("gets a list for a string that holds one, only where the schema takes no string", () => {
    const { parts } = mend(calling("read", [...'{"path": "[1]", "tags": "[1]", "limit": 2}']));
    expect(parts).toEqual([["read", '{"path": "[1]", "tags": [1], "limit": 2}']]);
  });

  test("keeps a field called arguments that its tool may really take", () => {
    expect(mend(calling("post", `{"arguments":${PATH}}`)).mended).toBeUndefined();
  });

  test.each([
    ["again in full", ['{"path":', '"a.ts"}', PATH]],
    ["again in pieces", [PATH, '{"path":', ' "a.ts"}']],
    ["with all the earlier text", ["{", '{"path"', '{"path":"a.', PATH, PATH]],
    ["after an empty object", ["{}", '{"path":', '"a.ts"}']],
    ["twice in one piece", [PATH + PATH]],
  ])("has its arguments once when they are sent %s", (_, pieces) => {
    expect(mend(calling("read", pieces))).toEqual({ parts: [["read", PATH]], mended: ["repeated_arguments"] });
  });

  test("keeps arguments that only look repeated, and doesn't choose between two that differ", () => {
    expect(mend(calling("post", ['{"a":', '{"a":1}', "}"])).parts).toEqual([["post", '{"a":{"a":1}}']]);
    expect(mend(calling("post", ['{"a":1}', '{"a":2}'])).parts).toEqual([["post", '{"a":1}{"a":2}']]);
  });

  test("is dropped if it repeats another's id and arguments, and only then", () => {
    const after = (json, id) => mend([...calling("read", PATH), ...calling("read", json, id)]).parts.length;
    expect([after(PATH), after(ARGUMENTS), after(PATH, "call_2")]).toEqual([1, 2, 2]);
  });
});
