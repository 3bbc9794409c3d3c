import assert from "node:assert/strict";
import { test } from "node:test";
import { splitBill } from "./split-bill.mjs";

test("gives the spare cents to those who lost most, and then to the earliest", () => {
  assert.deepEqual(splitBill(100, [1, 1, 1]), [34, 33, 33]);
  assert.deepEqual(splitBill(10, [4, 2, 1]), [6, 3, 1]);
  assert.deepEqual(splitBill(1, [0, 1, 1]), [0, 1, 0]);
});

test("mirrors a bill in its refund", () => assert.deepEqual(splitBill(-100, [1, 1, 1]), [-34, -33, -33]));
