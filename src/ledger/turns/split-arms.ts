import type { Store } from "../../store/store.ts";
import type { TurnRecord } from "../records.ts";

/** The arm that a conversation's latest turn on this split route took. Undefined if it has had none. */
export async function armTaken(store: Store, owner: string, conversation: string, route: string) {
  const latest = await store.use((db) =>
    db
      .selectFrom("turns")
      .select("record")
      .where((eb) => eb.and({ conversation, owner }))
      .where("record", "like", `%"split":{"route":${JSON.stringify(route)},%`)
      .orderBy("id", "desc")
      .limit(1)
      .executeTakeFirst(),
  );
  const split = latest && (JSON.parse(latest.record) as TurnRecord).split;
  return split?.route === route ? split.arm : undefined;
}
