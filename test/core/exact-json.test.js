import fc from "fast-check";
import { expect, test } from "vitest";
import { mapLongIntegers, stringifyExact } from "../../src/core/exact-json.ts";
import { parseJson } from "../../src/core/json.ts";

test("JSON comes back with every integer's digits, and otherwise as JSON.parse reads it", () => {
  const integer = fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n });
  const padding = fc.constantFrom("", "x".repeat(600));
  const property = fc.property(
    fc.json(),
    integer,
    padding,
    fc.stringMatching(/^[a-z"\\:]{0,5}$/),
    (other, long, pad, key) => {
      const text = `[${other},{${JSON.stringify(key)}:[${long},"${pad}:${long}"],"__proto__":${long}}]`;
      const value = parseJson(text);
      expect(stringifyExact(value).endsWith(text.slice(other.length + 1))).toBe(true);
      expect(JSON.stringify(mapLongIntegers(value, Number))).toBe(JSON.stringify(JSON.parse(text)));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("the last of two fields with one name wins, and plain JSON.stringify gives digits and no other number", () => {
  const value = parseJson('{"a":{"b":7310945826104857601},"a":7310945826104857602}');
  expect(JSON.stringify(value)).toBe('{"a":"7310945826104857602"}');
});
