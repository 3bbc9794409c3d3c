import { expect, test } from "vitest";
import { RecentJournals } from "../../src/runs/storage/recent-journals.ts";

/** `rows` stands for a stored journal, and `fetched` lists how many rows each query gave. */
function journalOf(start) {
  const rows = [JSON.stringify({ type: "started", ...start })];
  const fetched = [];
  const recent = new RecentJournals(async (_run, after) => {
    fetched.push(rows.length - after);
    return rows.slice(after);
  });
  const add = (text) => rows.push(JSON.stringify({ type: "replied", text }));
  const read = async () => expect(await recent.entriesOf("run")).toEqual(rows.map((row) => JSON.parse(row)));
  return { rows, fetched, add, read };
}

test.each([
  [{ tools: [] }, [2, 2, 2]],
  [{}, [2, 3, 4]],
])("a growing run that starts with %j is fetched %j rows at a time", async (start, expected) => {
  const { fetched, add, read } = journalOf(start);
  for (const text of "abc") {
    add(text);
    await read();
  }
  expect(fetched).toEqual(expected);
});

test("an entry that the database has lost is forgotten", async () => {
  const { rows, add, read } = journalOf({ tools: [] });
  add("lost");
  await read();
  rows.pop();
  add("in its place");
  await read();
});
