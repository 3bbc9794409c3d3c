import type { Kysely } from "kysely";
import { createTable, type Table } from "./create-table.ts";

export async function firstFormat(db: Kysely<unknown>) {
  const measures =
    "turns failed_turns consulted_turns incomplete_costs consultations failed_consultations executor_input executor_cached executor_output executor_cost advisor_input advisor_cached advisor_output advisor_cost compared_cost advisor_only_cost";
  const tables: Record<string, Table> = {
    turns: { key: "id", text: "id owner route model status conversation? record", bigint: "at consultations" },
    turn_content: { key: "id", text: "id content", bigint: "at" },
    daily_usage: { key: "day owner route model", text: "day owner route model", bigint: measures },
    conversation_usage: { key: "conversation owner", text: "conversation owner route", bigint: `at ${measures}` },
    budgets: { key: "conversation owner", text: "conversation owner", bigint: "at consultations spent" },
    memories: { key: "id", text: "id record", bigint: "at" },
    responses: { key: "owner id", text: "id owner previous? items response memory", bigint: "at" },
    response_items: { key: "id", text: "id response", bigint: "at" },
    runs: { key: "id", text: "id owner agent status lessons?", bigint: "seq epoch at wake_at?" },
    journal: { key: "run seq", text: "run entry", bigint: "seq" },
    keys: { key: "id", text: "id hash settings", bigint: "at window_at window_count revoked_at?" },
    key_spend: { key: "owner period", text: "owner period", bigint: "spent" },
    reservations: { key: "id", text: "id owner period", bigint: "at estimate" },
    sessions: { key: "id", text: "id hash?", bigint: "expires_at" },
  };
  for (const [name, table] of Object.entries(tables)) await createTable(db, name, table);

  const index = (table: string, name: string, columns = name) =>
    db.schema.createIndex(`${table}_${name}`).on(table).columns(columns.split(" "));
  const byTime = "turn_content conversation_usage budgets memories responses response_items runs".split(" ");
  const indexes = [
    ...byTime.map((table) => index(table, "at")),
    index("turns", "conversation", "conversation id").where("conversation", "is not", null),
    // Lets a filter that matches few turns scan this in place of their records.
    index("turns", "filters", "id at owner route model status consultations"),
    index("runs", "due", "wake_at"),
    index("runs", "agent", "owner agent id"),
    index("keys", "hash").unique(),
  ];
  for (const each of indexes) await each.execute();
}
