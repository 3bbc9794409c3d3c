import type { Kysely } from "kysely";

/** Each is a list of column names. One that ends in `?` may be null. */
export type Table = { readonly key: string; readonly text: string; readonly bigint?: string };

export async function createTable(db: Kysely<unknown>, name: string, { key, ...columns }: Table) {
  let table = db.schema.createTable(name).addPrimaryKeyConstraint(`${name}_key`, key.split(" ") as never[]);
  for (const type of ["text", "bigint"] as const)
    for (const column of columns[type]?.split(" ") ?? [])
      table = table.addColumn(column.replace("?", ""), type, (made) => (column.endsWith("?") ? made : made.notNull()));
  await table.execute();
}
