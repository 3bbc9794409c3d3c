import { isObject, type JsonObject, objectOf, stringOf } from "../../core/json.ts";
import type { Tokens } from "../../core/usage.ts";
import { countOf } from "../../dialects/usage.ts";
import type { LoggedCall } from "../logs/session-log.ts";

/** Codex's input includes what was cached. */
function tokensIn(usage: JsonObject, before: JsonObject = {}): Tokens {
  const count = (field: string) => (countOf(usage[field]) ?? 0) - (countOf(before[field]) ?? 0);
  const [cacheRead, cacheWrite] = [count("cached_input_tokens"), count("cache_write_input_tokens")];
  const input = Math.max(0, count("input_tokens") - cacheRead - cacheWrite);
  return { input, cacheRead, cacheWrite, output: count("output_tokens") };
}

/**
 * Finds each call in a log, once. Newer versions write a record of each. Older ones have only running totals, which
 * they repeat, so there a call is the difference between two.
 */
export class LoggedUsage {
  #model = "unknown";
  /** The thread whose totals these go on from. A fork's log names it after its own. */
  #origin = "";
  #totals?: JsonObject;
  #hasRecords = false;

  read(type: unknown, payload: JsonObject): LoggedCall | undefined {
    if (type === "session_meta") this.#origin = `${payload.forked_from_id ?? payload.id}`;
    if (type === "turn_context") this.#model = stringOf(payload.model) ?? this.#model;
    if (type === "token_usage_record") return this.#recorded(payload);
    return type === "event_msg" && payload.type === "token_count" ? this.#counted(objectOf(payload.info)) : undefined;
  }

  #recorded({ response_id, model, usage }: JsonObject): LoggedCall | undefined {
    if (!response_id || !isObject(usage)) return undefined;
    this.#hasRecords = true;
    return { id: `${response_id}`, model: stringOf(model) ?? this.#model, usage: tokensIn(usage) };
  }

  #counted({ total_token_usage: totals, last_token_usage: last }: JsonObject): LoggedCall | undefined {
    if (this.#hasRecords || !isObject(totals)) return undefined;
    const before = this.#totals;
    this.#totals = totals;
    // Totals start again when a session is resumed, and a fork's first ones include its parent's.
    const goesOn =
      before && ["input_tokens", "output_tokens"].every((field) => Number(totals[field]) >= Number(before[field]));
    const usage = goesOn ? tokensIn(totals, before) : tokensIn(isObject(last) ? last : totals);
    const id = [this.#origin, totals.input_tokens, totals.cached_input_tokens, totals.output_tokens].join(" ");
    return { id, model: this.#model, usage };
  }
}
