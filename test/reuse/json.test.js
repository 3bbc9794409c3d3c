import fc from "fast-check";
import { expect, test } from "vitest";
import { parseWithinLimits } from "../../src/core/json.ts";
import { JsonReader } from "../../src/reuse/json-reader.ts";
import { JsonWriter } from "../../src/reuse/json-writer.ts";

const text = fc.oneof(
  fc.string({ unit: "binary", maxLength: 4 }),
  fc.constantFrom('"', "\\", "]}", "__proto__", "\ud800"),
);
const item = fc.oneof(text, fc.constantFrom(1, 12, 123, null, true, [], {}), fc.jsonValue({ maxDepth: 2 }));

/** Bodies made of the same few items, so that each repeats some of the one before, in its place or elsewhere. */
const relatedBodies = fc.array(item, { minLength: 1, maxLength: 4 }).chain((items) => {
  const some = fc.constantFrom(...items);
  const field = fc.oneof(some, fc.array(some, { maxLength: 5 }));
  return fc.array(fc.dictionary(fc.oneof(fc.constantFrom("a", "b"), text), field, { maxKeys: 3 }), { maxLength: 6 });
});

test("a writer's bytes are those of JSON.stringify, with any half character replaced, whatever it wrote before", () => {
  const property = fc.property(relatedBodies, (bodies) => {
    const writer = new JsonWriter();
    for (const body of bodies) {
      const expected = JSON.stringify(body).replace(/\\(\\|ud800)/g, (found) => (found.length > 2 ? "\ufffd" : found));
      expect(writer.write({ ...structuredClone(body), unset: undefined }).toString()).toBe(expected);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a reader gives what the ordinary parser gives, and nothing for a damaged body, whatever it read before", () => {
  const damage = fc.option(fc.tuple(fc.nat(), fc.constantFrom("", ",", "]", "}", '"', "1", " ", ":", "\\")));
  const property = fc.property(relatedBodies, fc.infiniteStream(fc.tuple(fc.nat(1), damage)), (bodies, forms) => {
    const reader = new JsonReader();
    for (const body of bodies) {
      const [indent, harm] = forms.next().value;
      const json = [...JSON.stringify(body, null, indent)];
      if (harm) json[1 + (harm[0] % json.length)] = harm[1];
      let expected;
      try {
        expected = parseWithinLimits(json.join(""));
      } catch {}
      expect(JSON.stringify(reader.read(Buffer.from(json.join(""))))).toBe(JSON.stringify(expected));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("a reader hands out the same objects for what a request repeats, and keeps long integers", () => {
  const reader = new JsonReader();
  const read = (messages) => reader.read(Buffer.from(`{"messages":[${messages}],"tools":[{"name":"read"}]}`));
  const first = read(['{"id":1234567890123456789}']);
  const second = read(['{"id":1234567890123456789}', '{"text":"new"}']);
  expect(second.messages[0]).toBe(first.messages[0]);
  expect(second.tools).toBe(first.tools);
  expect(String(second.messages[0].id)).toBe("1234567890123456789");
});

test("a reader leaves a body that is near a limit to the ordinary parser", () => {
  const read = (value) => new JsonReader().read(Buffer.from(`{"list":[${value}]}`));
  expect(read("[".repeat(255) + "]".repeat(255))).toBeUndefined();
  expect(read(JSON.stringify(Array(1_000_000).fill(0)))).toBeUndefined();
});
