import type { CreateTableBuilder, Kysely, Migration } from "kysely";

type Table = CreateTableBuilder<string, string>;

const columns = (type: "text" | "bigint", names: string) => (table: Table) =>
  names.split(" ").reduce((built, name) => built.addColumn(name, type, (column) => column.notNull()), table);

const optional =
  (name: string, type: "text" | "bigint" = "text") =>
  (table: Table) =>
    table.addColumn(name, type);

async function create(db: Kysely<unknown>, name: string, key: string, ...parts: ((table: Table) => Table)[]) {
  const table = parts.reduce((built, add) => add(built), db.schema.createTable(name) as Table);
  await table.addPrimaryKeyConstraint(`${name}_key`, key.split(" ")).execute();
}

const indexByTime = (db: Kysely<unknown>, name: string) =>
  db.schema.createIndex(`${name}_at`).on(name).column("at").execute();

/** A released migration never changes: a later format is a later migration. They run in the order of their names. */
export const MIGRATIONS: Record<string, Migration> = {
  "001_turns_and_memories": {
    async up(db) {
      const at = columns("bigint", "at");
      const measures = columns(
        "bigint",
        "turns failed_turns consulted_turns incomplete_costs consultations failed_consultations executor_input executor_cached executor_output executor_cost advisor_input advisor_cached advisor_output advisor_cost compared_cost advisor_only_cost",
      );
      const turnTexts = columns("text", "id owner route model status");
      await create(
        db,
        "turns",
        "id",
        turnTexts,
        optional("conversation"),
        columns("bigint", "at consultations"),
        columns("text", "record"),
      );
      await db.schema
        .createIndex("turns_conversation")
        .on("turns")
        .columns(["conversation", "id"])
        .where("conversation", "is not", null)
        .execute();
      // Lets a filter that matches few turns scan this in place of their records.
      await db.schema
        .createIndex("turns_filters")
        .on("turns")
        .columns(["id", "at", "owner", "route", "model", "status", "consultations"])
        .execute();
      await create(db, "advice", "id", at, columns("text", "id texts"));
      await create(db, "daily_usage", "day owner route model", columns("text", "day owner route model"), measures);
      await create(
        db,
        "conversation_usage",
        "conversation owner",
        columns("text", "conversation owner route"),
        at,
        measures,
      );
      await create(
        db,
        "budgets",
        "conversation owner",
        columns("text", "conversation owner"),
        columns("bigint", "at consultations spent"),
      );
      await create(db, "memories", "id", at, columns("text", "id record"));
      await create(db, "responses", "owner id", at, optional("previous"), columns("text", "id owner items response"));
      await create(db, "response_items", "id", at, columns("text", "id response"));
      for (const name of ["advice", "conversation_usage", "budgets", "memories", "responses", "response_items"])
        await indexByTime(db, name);
    },
  },
  "002_runs": {
    async up(db) {
      const [texts, numbers] = [columns("text", "id owner agent status"), columns("bigint", "seq epoch at")];
      await create(db, "runs", "id", texts, numbers, optional("wake_at", "bigint"), optional("lessons"));
      await create(db, "journal", "run seq", columns("text", "run entry"), columns("bigint", "seq"));
      await indexByTime(db, "runs");
      await db.schema.createIndex("runs_due").on("runs").column("wake_at").execute();
      await db.schema.createIndex("runs_agent").on("runs").columns(["owner", "agent", "id"]).execute();
    },
  },
  "003_keys": {
    async up(db) {
      const [texts, numbers] = [columns("text", "id hash settings"), columns("bigint", "at window_at window_count")];
      await create(db, "keys", "id", texts, numbers, optional("revoked_at", "bigint"));
      await db.schema.createIndex("keys_hash").on("keys").column("hash").unique().execute();
      await create(db, "key_spend", "owner period", columns("text", "owner period"), columns("bigint", "spent"));
    },
  },
  "004_sessions": {
    async up(db) {
      await create(db, "sessions", "id", columns("text", "id"), optional("hash"), columns("bigint", "expires_at"));
    },
  },
};
