import assert from "node:assert/strict";
import { test } from "node:test";
import { createLimiter } from "./rate-limit.mjs";

test("slides the window, and doesn't count refusals", () => {
  const allow = createLimiter(2, 1000);
  const allowed = [900, 950, 1100, 1899, 1900, 1901, 1950].filter((now) => allow("a", now));
  assert.deepEqual(allowed, [900, 950, 1900, 1950]);
});

test("keeps keys apart", () => {
  const allow = createLimiter(1, 1000);
  assert.deepEqual([allow("a", 0), allow("b", 0), allow("a", 1)], [true, true, false]);
});
