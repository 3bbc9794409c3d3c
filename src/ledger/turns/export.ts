import { isConsultation } from "../../core/usage.ts";
import { toCsv } from "../csv.ts";
import type { IterationRecord, ListedTurn } from "../records.ts";

export type ExportFormat = "csv" | "jsonl";

const sumOf = (iterations: readonly IterationRecord[], amount: (iteration: IterationRecord) => number) =>
  iterations.reduce((sum, iteration) => sum + amount(iteration), 0);

const fields = (...names: (keyof ListedTurn)[]) =>
  Object.fromEntries(names.map((name) => [name, (turn: ListedTurn) => turn[name]]));

const COLUMNS: Record<string, (turn: ListedTurn) => unknown> = {
  ...fields("id", "created_at", "key", "key_name", "conversation", "api", "model", "route", "executor"),
  ...fields("status", "stop", "fallback_from", "latency_ms", "cost_usd", "cost_complete"),
  advisor_cost_usd: ({ iterations, consultations }) =>
    consultations.reduce(
      (sum, { fee_usd = 0 }) => sum + fee_usd,
      sumOf(iterations.filter(isConsultation), ({ cost_usd }) => cost_usd ?? 0),
    ),
  input_tokens: ({ iterations }) => sumOf(iterations, (each) => each.input_tokens),
  cache_read_input_tokens: ({ iterations }) => sumOf(iterations, (each) => each.cache_read_input_tokens),
  cache_creation_input_tokens: ({ iterations }) => sumOf(iterations, (each) => each.cache_creation_input_tokens),
  output_tokens: ({ iterations }) => sumOf(iterations, (each) => each.output_tokens),
  consultations: ({ consultations }) => consultations.filter(({ dispatched }) => dispatched).length,
  triggers: ({ consultations }) =>
    consultations.flatMap(({ dispatched, trigger }) => (dispatched ? trigger : [])).join(" "),
  failed_attempts: ({ failed_attempts }) => failed_attempts.filter(({ code }) => code !== "aborted").length,
  error_code: ({ error }) => error?.code,
  error_status: ({ error }) => error?.status,
};

/** A file of turns, a page at a time. CSV has a turn's figures, and none of its content. JSON lines have all of it. */
export async function* exportTurns(
  pages: AsyncIterable<readonly ListedTurn[]>,
  format: ExportFormat,
): AsyncGenerator<string> {
  if (format === "csv") yield toCsv([Object.keys(COLUMNS)]);
  const cells = Object.values(COLUMNS);
  for await (const turns of pages)
    yield format === "csv"
      ? toCsv(turns.map((turn) => cells.map((cell) => cell(turn))))
      : turns.map((turn) => `${JSON.stringify(turn)}\n`).join("");
}
