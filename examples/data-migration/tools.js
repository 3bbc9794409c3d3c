import { tool } from "conferee";
import * as z from "zod";

// A name can't be a bound parameter, so the schema is what keeps a model's text out of the SQL.
const name = z.string().regex(/^[a-z_][a-z0-9_]*$/);
const migration = z.object({ source: name, target: name, timestamp_column: name });

export function toolsFor(db) {
  const all = (sql, ...values) => db.prepare(sql).all(...values);
  const count = (from) => all(`SELECT count(*) AS n FROM ${from}`)[0].n;
  const columnsOf = (table) => all("SELECT name, type, pk FROM pragma_table_info(?)", table);

  /** The source's columns, as `usual` spells them, but for the timestamp. */
  function columnList({ source, timestamp_column }, timestamp, usual = (column) => `[${column.name}]`) {
    const columns = columnsOf(source);
    if (!columns.some((column) => column.name === timestamp_column))
      throw new Error(`There is no column ${source}.${timestamp_column}.`);
    return columns.map((column) => (column.name === timestamp_column ? timestamp(`[${column.name}]`) : usual(column)));
  }

  return {
    list_database_tables: tool({
      description: "List the tables, with their columns and row counts.",
      input: z.object({}),
      readOnly: true,
      run: () =>
        all("SELECT name FROM sqlite_schema WHERE type = 'table'").map(({ name: table }) => ({
          table,
          rows: count(`[${table}]`),
          columns: columnsOf(table),
        })),
    }),

    backup_table: tool({
      description: "Copy a table to a new one named <table>_backup.",
      input: z.object({ table: name }),
      risk: "medium",
      run({ table }) {
        db.exec(`CREATE TABLE [${table}_backup] AS SELECT * FROM [${table}]`);
        return { backup: `${table}_backup`, rows: count(`[${table}_backup]`) };
      },
    }),

    migrate_data: tool({
      description: "Move a table's rows to a new table, turning Unix timestamps into ISO 8601. Drops the source.",
      input: migration,
      risk: "high",
      run: db.transaction((input) => {
        const declared = (column) => `[${column.name}] ${column.type}${column.pk ? " PRIMARY KEY" : ""}`;
        const converted = (column) => `strftime('%Y-%m-%dT%H:%M:%SZ', ${column}, 'unixepoch')`;
        db.exec(`
          CREATE TABLE [${input.target}] (${columnList(input, (column) => `${column} TEXT NOT NULL`, declared)});
          INSERT INTO [${input.target}] SELECT ${columnList(input, converted)} FROM [${input.source}];
          DROP TABLE [${input.source}];
        `);
        return { moved: count(`[${input.target}]`) };
      }),
    }),

    verify_migration: tool({
      description: "Compare each row of a migrated table with the original. Give the backup as the source.",
      input: migration,
      readOnly: true,
      run(input) {
        const restored = `SELECT ${columnList(input, (column) => `unixepoch(${column})`)} FROM [${input.target}]`;
        const [expected, found] = [count(`[${input.source}]`), count(`[${input.target}]`)];
        const different = count(`(SELECT * FROM [${input.source}] EXCEPT ${restored})`);
        if (different || found !== expected)
          throw new Error(`${different} of ${expected} rows are missing or changed; the target has ${found}.`);
        return { verified: found };
      },
    }),
  };
}
