import { type Kysely, sql } from "kysely";
import { createTable } from "./create-table.ts";

const MONTH_MS = 30 * 86_400_000;

export async function homesAndSharedInputs(db: Kysely<unknown>) {
  await createTable(db, "homes", { key: "id", text: "id agents", bigint: "content keep_ms until?" });
  await createTable(db, "response_inputs", { key: "id", text: "id parent? items", bigint: "at" });
  const add = (table: string, column: string) => db.schema.alterTable(table).addColumn(column, "text").execute();
  const index = (table: string, name: string, columns = name) =>
    db.schema.createIndex(`${table}_${name}`).on(table).columns(columns.split(" "));

  await add("keys", "home");
  for (const table of ["turn_content", "memories", "responses", "response_inputs"]) {
    await add(table, "home");
    await index(table, "home", "home at").where("home", "is not", null).execute();
  }
  await add("memories", "stamp");
  await index("memories", "stamp", "stamp at").execute();
  await add("responses", "preamble");
  await add("responses", "input");
  await index("responses", "input").where("input", "is not", null).execute();
  await index("response_inputs", "parent").execute();
  await index("response_inputs", "at").execute();

  // Nothing says which config wrote what is here already, so each has a month in which to state its retention.
  await sql`insert into homes (id, agents, content, keep_ms, until)
    select 'unknown', '[]', 1, ${sql.lit(1200 * MONTH_MS)}, ${sql.lit(Date.now() + MONTH_MS)}
    from turns limit 1`.execute(db);
}
