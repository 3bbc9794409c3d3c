import assert from "node:assert/strict";
import { test } from "node:test";
import { parseDuration } from "./duration.mjs";

test("adds up the parts", () => {
  assert.deepEqual(
    ["90s", "1h30m", "1d 2h", "1m5ms", "0s"].map(parseDuration),
    [90_000, 5_400_000, 93_600_000, 60_005, 0],
  );
});

test("refuses anything else", () => {
  for (const text of ["", "5", "h", "1h30", "1.5h", "-1s", "1w", "in 5s"])
    assert.throws(() => parseDuration(text), RangeError, text);
});
