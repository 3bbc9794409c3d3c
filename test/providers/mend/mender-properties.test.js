import fc from "fast-check";
import { expect, test } from "vitest";
import { ARGUMENTS, BARE, calling, MARKUPS, mend, menderFor, writing } from "./samples.js";

const holds = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 1000 });

const markup = fc.constantFrom(...Object.values(MARKUPS));
const anyMarkup = fc.constantFrom(...Object.values(MARKUPS), ...Object.values(BARE));
const joined = (piece, separator = "") => fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(separator));
const prose = joined(fc.constantFrom("Yes.", "a[0]", "x < y", "<b>", "[a](b)", "{}", "read", "🧭", "\n", "to"), " ");
const scraps = fc.constantFrom(
  ...'\n "`<[{\\>',
  "\n\n",
  "```",
  "    ",
  "<think>",
  "</think>",
  "Fine.",
  "so ",
  "Example:",
  "I'll",
  "Wait".repeat(41),
);
const torn = fc.tuple(anyMarkup, fc.nat(99)).map(([text, length]) => text.slice(0, length));
const cuts = fc.oneof(fc.array(fc.nat(), { maxLength: 20 }), fc.constant("everywhere"));

function split(text, places) {
  if (places === "everywhere") return text.split("");
  const ends = [0, ...places.map((at) => at % (text.length + 1)).sort((a, b) => a - b), text.length];
  return ends.slice(1).map((end, index) => text.slice(ends[index], end));
}

test.each([true, false])("splitting a text at any points changes nothing, stream %s", (stream) => {
  holds(joined(fc.oneof(scraps, scraps, anyMarkup, torn)), cuts, (text, places) => {
    expect(mend(writing(...split(text, places)), { stream })).toEqual(mend(writing(text), { stream }));
  });
});

const field = fc.constantFrom("path", "limit", "tags", "arguments", "name", "a");
const object = fc.dictionary(field, fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom("[1]", ARGUMENTS)));
const json = fc.tuple(object, fc.nat(2)).map(([value, indent]) => JSON.stringify(value, null, indent));

test("splitting a call's arguments at any points changes nothing", () => {
  const untidy = (text) =>
    fc.constantFrom(text, text + text, `{}${text}`, `${text.slice(0, -1)},}`, JSON.stringify(text), `{"args":${text}}`);
  holds(json.chain(untidy), cuts, (text, places) => {
    expect(mend(calling("read", split(text, places)))).toEqual(mend(calling("read", text)));
  });
});

test("arguments that are sent with all their earlier text come out as they were meant", () => {
  holds(fc.dictionary(fc.constantFrom("path", "a"), fc.string()), cuts, (value, places) => {
    const pieces = split(JSON.stringify(value), places).map((_, at, all) => all.slice(0, at + 1).join(""));
    expect(mend(calling("read", pieces)).parts).toEqual([["read", JSON.stringify(value)]]);
  });
});

test("a clean reply passes unchanged, as the same parts", () => {
  const input = fc.record({ path: fc.string(), limit: fc.integer(), tags: fc.array(fc.jsonValue()) });
  holds(prose, input, cuts, (text, value, places) => {
    const events = [...writing(...split(text, places)), ...calling("read", split(JSON.stringify(value), places))];
    const mender = menderFor();
    const out = events.flatMap((event) => mender.mend([event]));
    const bounds = (all) => all.filter(({ type }) => type !== "delta");
    expect(bounds(out).map((event) => bounds(events).indexOf(event))).toEqual([0, 1, 2, 3]);
    expect(out.map((event) => event.text ?? "").join("")).toBe(text + JSON.stringify(value));
    expect(mender.mended).toBeUndefined();
  });
});

const eachLine = (prefix) => (text) => text.replace(/^/gm, prefix);
const quoting = fc.constantFrom(
  ...["```\n", "```xml\nFirst.\n\n", "~~~\n", "````\n```\n", "- ```\n", "`", "``", '"', "'", "“", "<pre>\n\n"].map(
    (opening) => (text) => opening + text,
  ),
  (text) => `\`\`\`\`\n${text}\n\`\`\`\``,
  (text) => `\`${text}\``,
  (text) => `"${text}"`,
  eachLine("> "),
  eachLine("    "),
  eachLine("\t"),
);

test("nothing that is quoted or in a code block becomes a call, even where the reply ends inside it", () => {
  holds(prose, quoting, markup, cuts, (before, quote, call, places) => {
    const text = `${before}\n\n${quote(call)}`;
    expect(mend(writing(...split(text, places))).parts).toEqual([["text", text]]);
  });
});
