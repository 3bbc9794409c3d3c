import type { GroupedWrite } from "../../store/group-commit.ts";
import type { Retention } from "../../store/retention.ts";
import type { Db, Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import type { TurnRecord } from "../records.ts";
import { sumAdder } from "../sums/running-sums.ts";
import { splitContent } from "./content.ts";

/** Returns a function that writes turns to the ledger and adds them to its sums, within a transaction. */
export function turnInserter(store: Store, retention: Retention): GroupedWrite<TurnRecord> {
  const insertTurn = store.statement<Tables["turns"]>((db, row) => db.insertInto("turns").values(row));
  const insertContent = store.statement<Tables["turn_content"]>((db, row) => db.insertInto("turn_content").values(row));
  const addToSums = sumAdder(store);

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
      fallback: Number(turn.fallback_from !== undefined),
      record: JSON.stringify(record),
    });
    if (retention.content && content)
      await insertContent(db, { id, at, home: retention.home, content: JSON.stringify(content) });
  }

  return async (db, turns) => {
    for (const turn of turns) await insert(db, turn, Date.parse(turn.created_at));
    await addToSums(db, turns);
  };
}
