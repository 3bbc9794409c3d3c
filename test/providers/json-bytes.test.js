import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonBytes } from "../../src/providers/transport/json-bytes.ts";

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.string({ unit: "binary" }), fc.double(), fc.constantFrom(null, undefined, true, "\ud800")),
    fc.array(tie("value"), { maxLength: 2 }),
    fc.array(fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant(undefined)), { minLength: 14, maxLength: 20 }),
    fc.dictionary(fc.string({ unit: "binary" }), tie("value"), { maxKeys: 3 }),
  ),
}));

test("a request's bytes are those of JSON.stringify, with any half character replaced", () => {
  const property = fc.property(fc.dictionary(fc.string(), value), (body) => {
    expect(jsonBytes(body).toString("hex")).toBe(
      Buffer.from(JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value)).toString("hex"),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
