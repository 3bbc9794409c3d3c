import { type Kysely, sql } from "kysely";
import { createTable } from "./create-table.ts";

type Db = Kysely<Record<string, Record<string, string | number | null>>>;
type Sums = Record<string, number>;

type Attempt = { readonly type: string; readonly model: string; readonly started_at: string };
type Iteration = Attempt & {
  readonly input_tokens: number;
  readonly output_tokens: number;
  readonly cache_read_input_tokens: number;
  readonly cache_creation_input_tokens: number;
  readonly cost_usd: number | null;
  readonly estimated?: boolean;
  readonly error?: string;
};
type Consultation = {
  readonly model: string;
  readonly trigger: string;
  readonly status: string;
  readonly verdict?: string;
  readonly dispatched: boolean;
  readonly fee_usd?: number;
};
type Turn = {
  readonly created_at: string;
  readonly status: string;
  readonly cost_usd: number;
  readonly cost_complete: boolean;
  readonly advisor_only_cost_usd?: number;
  readonly iterations: readonly Iteration[];
  readonly consultations: readonly Consultation[];
  readonly failed_attempts: readonly (Attempt & { readonly code: string })[];
  readonly fallback_from?: string;
};
type Row = { id: string; at: number; owner: string; route: string; conversation: string | null; record: string };

const NEW_MEASURES = ["failed_attempts", "fallback_turns"];
const MEASURES = `turns failed_turns consulted_turns incomplete_costs consultations failed_consultations executor_input executor_cached executor_output executor_cost advisor_input advisor_cached advisor_output advisor_cost compared_cost advisor_only_cost ${NEW_MEASURES.join(" ")}`;
const TRIGGER_MEASURES = "consultations failed refused approved revised incomplete_costs input output cost";

const KEYS = {
  daily_usage: "day owner route model",
  trigger_usage: "day owner route model trigger",
  conversation_usage: "conversation owner",
  conversation_route_usage: "conversation owner route",
};

const BATCH = 1000;

/** Adds sums by trigger, by a split's arm and by a conversation's route, and enters the stored turns in them. */
export async function teamViews(untyped: Kysely<unknown>) {
  const db = untyped as unknown as Db;
  const table = (name: string, key: string, bigint?: string) => createTable(untyped, name, { key, text: key, bigint });
  const addCount = (name: string, column: string) =>
    db.schema
      .alterTable(name)
      .addColumn(column, "bigint", (made) => made.notNull().defaultTo(0))
      .execute();
  await addCount("turns", "fallback");
  for (const name of ["daily_usage", "conversation_usage"])
    for (const column of NEW_MEASURES) await addCount(name, column);
  await table("trigger_usage", KEYS.trigger_usage, TRIGGER_MEASURES);
  await table("conversation_route_usage", KEYS.conversation_route_usage, `at ${MEASURES}`);
  await table("arm_usage", "day owner split arm", `conversations ${MEASURES}`);
  await table("arm_conversations", "conversation owner split arm");
  await table("budget_warnings", "id", "at");
  for (const index of ["turns_filters", "conversation_usage_at"]) await db.schema.dropIndex(index).execute();

  for await (const rows of batches(db, sql`record not like '%"consultations":[],"failed_attempts":[]%'`))
    await enterFailuresAndAdvice(db, rows);
  await sumConversationsByRoute(db);

  const cost = "(executor_cost + advisor_cost)";
  // Each holds every column that its list filters by, so that a filter which matches little reads no rows.
  for (const index of [
    "turns_time on turns (at, id, owner, route, model, status, consultations, fallback)",
    "conversation_usage_time on conversation_usage (at, owner)",
    `conversation_usage_cost on conversation_usage (${cost}, at, owner)`,
    "conversation_route_usage_time on conversation_route_usage (route, at, owner)",
    `conversation_route_usage_cost on conversation_route_usage (route, ${cost}, at, owner)`,
  ])
    await sql.raw(`create index ${index}`).execute(db);
}

async function* batches(db: Db, condition: ReturnType<typeof sql>): AsyncGenerator<Row[]> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const { rows }: { rows: Row[] } = await sql<Row>`select id, at, owner, route, conversation, record from turns
      where id > ${after} and ${condition} order by id limit ${BATCH}`.execute(db);
    yield rows;
    after = rows.at(-1)?.id;
  }
}

const nanos = (usd?: number | null) => Math.round((usd ?? 0) * 1e9);
const promptOf = (pass: Iteration) =>
  pass.input_tokens + pass.cache_read_input_tokens + pass.cache_creation_input_tokens;
const zeros = (measures: string): Sums => Object.fromEntries(measures.split(" ").map((name) => [name, 0]));

function addTo(sums: Sums, amounts: Sums): Sums {
  for (const [name, amount] of Object.entries(amounts)) sums[name] = (sums[name] ?? 0) + amount;
  return sums;
}

/** Gathers amounts by row, so that a batch of turns writes each row once. */
function additions(db: Db, table: keyof typeof KEYS, measures: string) {
  const rows = new Map<string, { key: object; sums: Sums }>();
  const adding = measures.split(" ").map((name) => [name, sql.raw(`${table}.${name} + excluded.${name}`)]);
  return {
    add(key: object, amounts: Sums) {
      const id = JSON.stringify(key);
      rows.set(id, { key, sums: addTo(rows.get(id)?.sums ?? zeros(measures), amounts) });
    },
    async write() {
      for (const { key, sums } of rows.values())
        await db
          .insertInto(table)
          .values({ ...key, ...sums })
          .onConflict((conflict) => conflict.columns(KEYS[table].split(" ")).doUpdateSet(Object.fromEntries(adding)))
          .execute();
    },
  };
}

const failuresOf = (turn: Turn) => turn.failed_attempts.filter(({ code }) => code !== "aborted");

async function enterFailuresAndAdvice(db: Db, rows: readonly Row[]) {
  const days = additions(db, "daily_usage", MEASURES);
  const triggers = additions(db, "trigger_usage", TRIGGER_MEASURES);
  for (const { id, owner, route, conversation, record } of rows) {
    const turn: Turn = JSON.parse(record);
    const place = { day: turn.created_at.slice(0, 10), owner, route };
    for (const [{ model, trigger }, sums] of consultationSums(turn)) triggers.add({ ...place, model, trigger }, sums);

    const failures = failuresOf(turn);
    for (const { model } of failures) days.add({ ...place, model }, { failed_attempts: 1 });
    const answered = turn.iterations.filter(({ type, error }) => type === "message" && !error);
    const replaced = failures.find(({ type, model, started_at }) => {
      const next = answered.find((round) => round.started_at >= started_at);
      return type === "message" && next && next.model !== model;
    })?.model;
    if (replaced) {
      days.add({ ...place, model: replaced }, { fallback_turns: 1 });
      const marked = JSON.stringify({ ...turn, fallback_from: replaced });
      await sql`update turns set fallback = 1, record = ${marked} where id = ${id}`.execute(db);
    }
    if (conversation && failures.length)
      await sql`update conversation_usage
        set failed_attempts = failed_attempts + ${failures.length}, fallback_turns = fallback_turns + ${replaced ? 1 : 0}
        where conversation = ${conversation} and owner = ${owner}`.execute(db);
  }
  await days.write();
  await triggers.write();
}

/**
 * These records don't say which consultation a bill was for. Both lists are in order, so each bill goes to the next
 * consultation that has yet to get an answer, or else to the last.
 */
function* consultationSums({ consultations, iterations }: Turn): Generator<[{ model: string; trigger: string }, Sums]> {
  const sent = consultations.filter(({ dispatched }) => dispatched);
  for (const consultation of consultations) {
    const { dispatched, status, verdict, fee_usd } = consultation;
    const verdicts = { approved: Number(verdict === "approve"), revised: Number(verdict === "revise") };
    const counts = { consultations: 1, failed: Number(status === "error"), cost: nanos(fee_usd), ...verdicts };
    yield [consultation, dispatched ? counts : { refused: 1 }];
  }
  const unanswered = sent.filter(({ status }) => status === "ok");
  for (const pass of iterations.filter(({ type }) => type === "advisor_message")) {
    const failed = pass.error && sent.find(({ status, model }) => status === "error" && model === pass.model);
    const { trigger = "executor" } = failed || (pass.error ? unanswered[0] : unanswered.shift()) || sent.at(-1) || {};
    const incomplete_costs = Number(pass.cost_usd === null || Boolean(pass.estimated));
    const sums = { input: promptOf(pass), output: pass.output_tokens, cost: nanos(pass.cost_usd), incomplete_costs };
    yield [{ model: pass.model, trigger }, sums];
  }
}

/** A conversation that stayed on one route already has that route's sums. The others are summed afresh. */
async function sumConversationsByRoute(db: Db) {
  const columns = sql.raw(`conversation, owner, route, at, ${MEASURES.replaceAll(" ", ", ")}`);
  await sql`insert into conversation_route_usage (${columns}) select ${columns} from conversation_usage`.execute(db);
  const { rows: mixed } = await sql<Row>`select conversation, owner from turns where conversation is not null
    group by conversation, owner having min(route) <> max(route)`.execute(db);
  for (const { conversation, owner } of mixed) {
    const itsOwn = sql`conversation = ${conversation} and owner = ${owner}`;
    const routes = new Map<string, Sums>();
    for await (const rows of batches(db, itsOwn))
      for (const { route, at, record } of rows)
        routes.set(route, { ...addTo(routes.get(route) ?? zeros(MEASURES), sumsOf(JSON.parse(record))), at });
    await sql`delete from conversation_route_usage where ${itsOwn}`.execute(db);
    for (const [route, sums] of routes)
      await db
        .insertInto("conversation_route_usage")
        .values({ conversation, owner, route, ...sums })
        .execute();
  }
}

function sumsOf(turn: Turn): Sums {
  const sent = turn.consultations.filter(({ dispatched }) => dispatched);
  const sums = {
    turns: 1,
    failed_turns: Number(turn.status === "error"),
    consulted_turns: Number(sent.length > 0),
    incomplete_costs: Number(!turn.cost_complete),
    consultations: sent.length,
    failed_consultations: sent.filter(({ status }) => status === "error").length,
    advisor_cost: sent.reduce((fees, { fee_usd }) => fees + nanos(fee_usd), 0),
    compared_cost: turn.advisor_only_cost_usd === undefined ? 0 : nanos(turn.cost_usd),
    advisor_only_cost: nanos(turn.advisor_only_cost_usd),
    failed_attempts: failuresOf(turn).length,
    fallback_turns: Number(turn.fallback_from !== undefined),
  };
  for (const pass of turn.iterations) {
    const role = pass.type === "advisor_message" ? "advisor" : "executor";
    addTo(sums, {
      [`${role}_input`]: promptOf(pass),
      [`${role}_cached`]: pass.cache_read_input_tokens,
      [`${role}_output`]: pass.output_tokens,
      [`${role}_cost`]: nanos(pass.cost_usd),
    });
  }
  return sums;
}
