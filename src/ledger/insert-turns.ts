import { sql } from "kysely";
import type { Write } from "../store/group-commit.ts";
import type { Retention } from "../store/retention.ts";
import type { Db, Store } from "../store/store.ts";
import { MEASURES, type Tables } from "../store/tables.ts";
import { splitContent } from "./content.ts";
import { measure, noMeasures } from "./measures.ts";
import type { TurnRecord } from "./records.ts";

const adding = (table: string) =>
  Object.fromEntries(
    MEASURES.map((name) => [name, sql`${sql.ref(`${table}.${name}`)} + ${sql.ref(`excluded.${name}`)}`]),
  );

/**
 * Returns a function that writes turns to the ledger, within a transaction. Sums by day and by
 * conversation are kept in the same transaction, so a summary never has to read the turns.
 */
export function turnInserter(store: Store, retention: Retention): Write<TurnRecord> {
  const insertTurn = store.statement<Tables["turns"]>((db, row) => db.insertInto("turns").values(row));
  const insertContent = store.statement<Tables["turn_content"]>((db, row) => db.insertInto("turn_content").values(row));
  const addToDay = store.statement<Tables["daily_usage"]>((db, row) =>
    db
      .insertInto("daily_usage")
      .values(row)
      .onConflict((conflict) =>
        conflict.columns(["day", "owner", "route", "model"]).doUpdateSet(adding("daily_usage")),
      ),
  );
  const addToConversation = store.statement<Tables["conversation_usage"]>((db, row) =>
    db
      .insertInto("conversation_usage")
      .values(row)
      .onConflict((conflict) =>
        conflict.columns(["conversation", "owner"]).doUpdateSet({ ...adding("conversation_usage"), at: row.at }),
      ),
  );

  async function insert(db: Db, turn: TurnRecord, at: number) {
    const { id, key: owner = "", conversation = null, route = "", executor: model, status } = turn;
    const consultations = turn.consultations.filter(({ dispatched }) => dispatched).length;
    const { record, content } = splitContent(turn);
    await insertTurn(db, {
      id,
      at,
      owner,
      conversation,
      route,
      model,
      status,
      consultations,
      record: JSON.stringify(record),
    });
    if (retention.content && content)
      await insertContent(db, { id, at, home: retention.home, content: JSON.stringify(content) });
  }

  return async (db, turns) => {
    const days = new Map<string, Tables["daily_usage"]>();
    const conversations = new Map<string, Tables["conversation_usage"]>();
    for (const turn of turns) {
      const { key: owner = "", route = "", conversation } = turn;
      const [day, at] = [turn.created_at.slice(0, 10), Date.parse(turn.created_at)];
      await insert(db, turn, at);
      measure(turn, (model) =>
        rowIn(days, `${day} ${owner} ${route} ${model}`, () => ({ day, owner, route, model, ...noMeasures() })),
      );
      if (!conversation) continue;
      measure(turn, () =>
        rowIn(conversations, `${owner} ${conversation}`, () => ({ conversation, owner, route, at, ...noMeasures() })),
      );
    }
    for (const row of days.values()) await addToDay(db, row);
    for (const row of conversations.values()) await addToConversation(db, row);
  };
}

function rowIn<Row>(rows: Map<string, Row>, key: string, make: () => Row): Row {
  const row = rows.get(key) ?? make();
  rows.set(key, row);
  return row;
}
