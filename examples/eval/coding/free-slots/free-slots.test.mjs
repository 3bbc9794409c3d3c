import assert from "node:assert/strict";
import { test } from "node:test";
import { freeSlots } from "./free-slots.mjs";

/** Ranges, written as in "60-90 120-150". */
const ranges = (text) => text.split(" ").map((range) => range.split("-").map(Number));

test("offers no booked time, and leaves the list as it was", () => {
  const bookings = ranges("1000-1020 540-700 600-630");
  assert.deepEqual(freeSlots(bookings, [480, 1080]), ranges("480-540 700-1000 1020-1080"));
  assert.deepEqual(bookings, ranges("1000-1020 540-700 600-630"));
});

test("keeps to the day, with no empty slot", () => {
  assert.deepEqual(freeSlots(ranges("0-60 400-500 500-520 1100-1200"), [480, 1080]), ranges("520-1080"));
  assert.deepEqual(freeSlots(ranges("0-2000"), [480, 1080]), []);
});
