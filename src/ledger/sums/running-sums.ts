// Sums are written in the same transaction as their turns, so a summary never has to read the turns.
import { sql } from "kysely";
import type { Db, Store } from "../../store/store.ts";
import { ARM_MEASURES, MEASURES, type Tables, TRIGGER_MEASURES } from "../../store/tables.ts";
import type { TurnRecord } from "../records.ts";
import { measure, measureTriggers, zeros } from "./measures.ts";

type SumTable = Extract<keyof Tables, `${string}_usage`>;

/** Returns a function that starts a batch of additions to one table, in which each row is written once. */
function batchesFor<Name extends SumTable, Key extends keyof Tables[Name] & string>(
  store: Store,
  table: Name,
  key: readonly Key[],
  measures: readonly (keyof Tables[Name] & string)[],
) {
  type Row = Tables[Name];
  const nothing = zeros(measures);
  const added = measures.map((name) => [name, sql`${sql.ref(`${table}.${name}`)} + ${sql.ref(`excluded.${name}`)}`]);
  // Turns don't end in the order in which they began.
  const latest = sql`case when excluded.at > ${sql.ref(`${table}.at`)} then excluded.at else ${sql.ref(`${table}.at`)} end`;
  const upsert = store.statement<Row>((db, row) =>
    db
      .insertInto(table as SumTable)
      .values(row)
      .onConflict((conflict) =>
        conflict
          .columns(key as never[])
          .doUpdateSet({ ...Object.fromEntries(added), ...("at" in row && { at: latest }) }),
      ),
  );
  return () => {
    const rows = new Map<string, Row>();
    return {
      /** `place` has the row's key, and its other columns that are not sums. */
      rowAt(place: Pick<Row, Key> & Partial<Row>): Row {
        const id = key.map((column) => place[column]).join("\n");
        const row = rows.get(id) ?? (Object.assign({}, place, nothing) as Row);
        rows.set(id, row);
        return row;
      },
      async write(db: Db) {
        for (const row of rows.values()) await upsert(db, row);
      },
    };
  };
}

/** Returns a function that adds turns to every table of sums. */
export function sumAdder(store: Store): (db: Db, turns: readonly TurnRecord[]) => Promise<void> {
  const newDays = batchesFor(store, "daily_usage", ["day", "owner", "route", "model"], MEASURES);
  const newTriggers = batchesFor(
    store,
    "trigger_usage",
    ["day", "owner", "route", "model", "trigger"],
    TRIGGER_MEASURES,
  );
  const newArms = batchesFor(store, "arm_usage", ["day", "owner", "split", "arm"], ARM_MEASURES);
  const newConversations = batchesFor(store, "conversation_usage", ["conversation", "owner"], MEASURES);
  const newRoutes = batchesFor(store, "conversation_route_usage", ["conversation", "owner", "route"], MEASURES);
  const joinArm = store.statement<Tables["arm_conversations"]>((db, row) =>
    db
      .insertInto("arm_conversations")
      .values(row)
      .onConflict((conflict) => conflict.doNothing())
      .returning("arm"),
  );

  return async (db, turns) => {
    const batches = [newDays(), newTriggers(), newArms(), newConversations(), newRoutes()] as const;
    const [days, triggers, arms, conversations, routes] = batches;
    for (const turn of turns) {
      const { key: owner = "", route = "", conversation } = turn;
      const day = turn.created_at.slice(0, 10);
      measure(turn, (model) => days.rowAt({ day, owner, route, model }));
      measureTriggers(turn, (model, trigger) => triggers.rowAt({ day, owner, route, model, trigger }));
      if (turn.split) {
        const { route: split, arm } = turn.split;
        const row = arms.rowAt({ day, owner, split, arm });
        measure(turn, () => row);
        row.conversations += conversation ? (await joinArm(db, { conversation, owner, split, arm })).length : 1;
      }
      if (!conversation) continue;
      const place = { conversation, owner, route, at: Date.parse(turn.created_at) };
      for (const row of [conversations.rowAt(place), routes.rowAt(place)]) {
        row.at = Math.max(row.at, place.at);
        measure(turn, () => row);
      }
    }
    for (const batch of batches) await batch.write(db);
  };
}
