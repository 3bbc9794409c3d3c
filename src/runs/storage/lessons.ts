import type { Store } from "../../store/store.ts";

const LESSON_RUNS = 3;
const MAX_LESSONS = 10;
const LESSON_LENGTH = 500;

/** From this owner's latest reviewed runs of this agent. */
export async function latestLessons(store: Store, owner: string, agent: string): Promise<string[]> {
  const rows = await store.use((db) =>
    db
      .selectFrom("runs")
      .select("lessons")
      .where((eb) => eb.and({ owner, agent }))
      .where("lessons", "is not", null)
      .orderBy("id", "desc")
      .limit(LESSON_RUNS)
      .execute(),
  );
  const lessons = new Set<string>(rows.flatMap((row) => JSON.parse(String(row.lessons))));
  return [...lessons].slice(0, MAX_LESSONS).map((lesson) => lesson.slice(0, LESSON_LENGTH));
}
