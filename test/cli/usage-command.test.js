import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { usage } from "../../src/cli/commands/usage.ts";
import { table } from "../../src/cli/output/table.ts";
import { scratchFolder } from "../support/gateway.js";
import { startRoute } from "../support/routes.js";

/** One turn that costs $0.0104, whose executor tokens would have cost $0.001 on the advisor. */
async function afterOneTurn() {
  const gateway = await startRoute({});
  await gateway.agent("chat", { headers: { "x-conferee-conversation": "=1+1,2" } }).say("Go.");
  const config = join(scratchFolder(), "conferee.yaml");
  writeFileSync(config, JSON.stringify({ data_dir: gateway.dataDir }));
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const print = (options) =>
    usage({ config, by: "route", format: "table", ...options }).then(() => log.mock.lastCall[0]);
  return { gateway, print };
}

test("the table labels the estimate, and shows a loss", async () => {
  const { print } = await afterOneTurn();
  const printed = await print();
  expect(printed).toMatch(/coder .* 100% .* \$0\.0104 .* \$0\.0010 .* -\$0\.0094/);
  expect(printed).toMatch(/\(estimate\).*loss: \$0\.0094/s);
  expect(await print({ route: "other" })).toBe("No turns match.");
  await expect(print({ since: "May" })).rejects.toThrow("since: expected a date");
  await expect(print({ since: "2027-02-01", until: "2027-01-31" })).rejects.toThrow("before the first");
});

test("the JSON is that of the admin API", async () => {
  const { gateway, print } = await afterOneTurn();
  expect(JSON.parse(await print({ by: "day", format: "json" }))).toEqual((await gateway.admin("/usage?by=day")).body);
});

test("the CSV escapes formulas, and keeps a loss a number", async () => {
  const { print } = await afterOneTurn();
  expect((await print({ by: "conversation", format: "csv" })).split("\n")).toEqual([
    expect.stringMatching(/^conversation,key,key_name,turns,.*,estimated_saving_usd,/),
    expect.stringMatching(/^"'=1\+1,2",,,1,0,.*,250,30,.*,0\.001,-0\.0094,/),
  ]);
});

test("a list of conversations says when it stops short of all that match", async () => {
  const { gateway, print } = await afterOneTurn();
  for (const task of ["Two.", "Three."]) await gateway.agent("chat").say(task);
  const note = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => note.mockRestore());
  await print({ by: "conversation", format: "csv", limit: 3 });
  expect(note).not.toHaveBeenCalled();
  await print({ by: "conversation", format: "csv", limit: 1, offset: 1 });
  expect(note.mock.calls).toEqual([[expect.stringContaining("--offset 2")]]);
});

test("any grouping is sorted and paged, and its total is of the rows listed", async () => {
  const { gateway, print } = await afterOneTurn();
  const [turn] = await gateway.turns();
  for (const [route, day] of [
    ["cheap", "01"],
    ["dear", "02"],
    ["dear", "03"],
  ])
    await gateway.engine.ledger.book({ ...turn, id: `turn_${day}`, route, created_at: `2025-03-${day}T12:00:00.000Z` });
  const note = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => note.mockRestore());
  const summary = async (options) => JSON.parse(await print({ format: "json", ...options }));
  const groups = async (options) => (await summary(options)).data.map(({ group }) => group);
  expect(await groups({})).toEqual(["cheap", "coder", "dear"]);
  expect(await groups({ by: "day", sort: "recent", offset: 1 })).toEqual(["2025-03-03", "2025-03-02", "2025-03-01"]);
  expect(note).not.toHaveBeenCalled();
  expect(await summary({ sort: "cost", limit: 1 })).toMatchObject({ data: [{ group: "dear" }], total: { turns: 2 } });
  expect(note.mock.calls).toEqual([[expect.stringContaining("--offset 1")]]);
  expect(await print({ offset: 3 })).toContain("Lower --offset");
  await expect(print({ sort: "recent" })).rejects.toThrow("only a list by day or by conversation");
});

test("a table's cells can't control the terminal", () => {
  expect(table(["Name"], [["a\x1b[2J\r\x9b\u202eb"]])).toContain("│ a[2Jb │");
});
