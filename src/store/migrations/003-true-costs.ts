import { type Kysely, sql } from "kysely";
import { createTable } from "./create-table.ts";

type Iteration = {
  readonly type: string;
  readonly input_tokens: number;
  readonly output_tokens: number;
  readonly cache_read_input_tokens: number;
  readonly cache_creation_input_tokens: number;
};
type Turn = { readonly created_at: string; readonly advisor_only_cost_usd?: number; readonly iterations: Iteration[] };
type Row = { id: string; owner: string; route: string; model: string; conversation: string | null; record: string };

const BATCH = 1000;
const SEVERAL_ROUNDS = '%"type":"message"%"type":"message"%';

/** Adds the table of turns in flight, and takes the rounds that only advice caused out of the advisor-only estimates. */
export async function trueCosts(db: Kysely<unknown>) {
  await createTable(db, "open_turns", { key: "id", text: "id record", bigint: "at" });
  for (let after: string | undefined = ""; after !== undefined; ) {
    const { rows }: { rows: Row[] } = await sql<Row>`select id, owner, route, model, conversation, record from turns
      where id > ${after} and record like ${SEVERAL_ROUNDS} order by id limit ${BATCH}`.execute(db);
    for (const row of rows) await mendEstimate(db, row);
    after = rows.at(-1)?.id;
  }
}

async function mendEstimate(db: Kysely<unknown>, { id, owner, route, model, conversation, record }: Row) {
  const turn: Turn = JSON.parse(record);
  if (!turn.advisor_only_cost_usd) return;
  const before = Math.round(turn.advisor_only_cost_usd * 1e9);
  const after = Math.round(before * shareWithoutAdvice(turn.iterations));
  const mended = JSON.stringify({ ...turn, advisor_only_cost_usd: after / 1e9 });
  const lowered = sql`advisor_only_cost = advisor_only_cost - ${before - after}`;
  await sql`update turns set record = ${mended} where id = ${id}`.execute(db);
  await sql`update daily_usage set ${lowered}
    where day = ${turn.created_at.slice(0, 10)} and owner = ${owner} and route = ${route} and model = ${model}`.execute(
    db,
  );
  await sql`update conversation_usage set ${lowered} where conversation = ${conversation} and owner = ${owner}`.execute(
    db,
  );
}

/** A record doesn't hold the advisor's prices, so its tokens are weighed by the usual ratios between them. */
function shareWithoutAdvice(iterations: readonly Iteration[]): number {
  const prompt = (pass: Iteration) =>
    pass.input_tokens + pass.cache_read_input_tokens / 10 + pass.cache_creation_input_tokens * 1.25;
  const reply = (pass: Iteration) => pass.output_tokens * 5;
  const sum = (weights: number[]) => weights.reduce((total, weight) => total + weight, 0);
  const rounds = iterations.filter(({ type }) => type === "message");
  const all = sum(
    iterations.filter(({ type }) => type !== "advisor_message").map((pass) => prompt(pass) + reply(pass)),
  );
  const forAdvice = sum(rounds.slice(1).map(prompt)) + sum(rounds.slice(0, -1).map(reply));
  return all ? 1 - forAdvice / all : 1;
}
