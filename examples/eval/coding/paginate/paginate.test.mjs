import assert from "node:assert/strict";
import { test } from "node:test";
import { page } from "./paginate.mjs";

const rows = [4, 1, 3, 2].map((id) => ({ id, time: 10 }));

test("gives every row once, though an older one arrives between pages", () => {
  const first = page(rows, 2);
  const second = page([{ id: 9, time: 5 }, ...rows], 2, JSON.parse(JSON.stringify(first.cursor)));
  assert.deepEqual([...first.items, ...second.items].map(({ id }) => id).sort(), [1, 2, 3, 4]);
  assert.equal(second.cursor, null);
});

test("ends at once with no rows", () => assert.deepEqual(page([], 2), { items: [], cursor: null }));
