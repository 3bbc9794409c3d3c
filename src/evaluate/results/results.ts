import { appendFileSync, readFileSync } from "node:fs";
import * as z from "zod";
import { Fault } from "../../core/fault.ts";
import { parseJson } from "../../core/json.ts";
import { reasonOf } from "../../core/system-error.ts";

const resultSchema = z.object({
  /** A digest of the task, the arm's models and settings, and the repeat. */
  key: z.string(),
  task: z.string(),
  arm: z.string(),
  repeat: z.int(),
  /** An `error` says nothing of the answer: a provider or a grader broke. */
  outcome: z.enum(["pass", "fail", "error"]),
  reason: z.string().optional(),
  answer: z.string().optional(),
  /** An agent's run stopped for a person. */
  waited: z.boolean().optional(),
  /** The answer reached its token limit. */
  cut_off: z.boolean().optional(),
  /** The trial's cap that ended it. */
  capped: z.object({ unit: z.enum(["seconds", "usd"]), limit: z.number() }).optional(),
  latency_ms: z.number(),
  cost_usd: z.number(),
  cost_complete: z.boolean(),
  /** Every model had a price, though some tokens may be estimates. Missing from the results of 0.1.0. */
  priced: z.boolean().optional(),
  judge_cost_usd: z.number(),
  consultations: z.int(),
  failed_consultations: z.int(),
  /** Where the ledger has its turns. */
  conversation: z.string().optional(),
});

/** How one trial went. A trial is one arm's go at one task. */
export type TrialResult = Readonly<z.infer<typeof resultSchema>>;

/** Results as JSON lines. The file is only ever added to, so nothing that was paid for is overwritten. */
export class ResultsFile {
  readonly #path: string;
  readonly #latest = new Map<string, TrialResult>();

  /** Throws a Fault, before anything is spent, if the file can't be written or holds something else. */
  constructor(path: string) {
    this.#path = path;
    this.#append("");
    const text = new TextDecoder().decode(readFileSync(path));
    if (!'{"key":'.startsWith(text.slice(0, 7)))
      throw new Fault("invalid_request", `${path} is not a results file. Name another with --results.`);
    for (const line of text.split("\n")) {
      const { data } = resultSchema.safeParse(parseJson(line));
      if (data) this.#latest.set(data.key, data);
    }
    // A line that a crash tore would take the next one with it.
    if (text && !text.endsWith("\n")) this.#append("\n");
  }

  /** An earlier result that need not be tried again. */
  graded(key: string, firstFormatKey = key): TrialResult | undefined {
    const result = this.#latest.get(key) ?? this.#latest.get(firstFormatKey);
    return result?.outcome === "error" ? undefined : result;
  }

  add({ key, ...rest }: TrialResult): void {
    this.#append(`${JSON.stringify({ key, ...rest })}\n`);
  }

  #append(text: string): void {
    try {
      appendFileSync(this.#path, text, { mode: 0o600 });
    } catch (error) {
      throw new Fault(
        "invalid_request",
        `Can't write the results to ${this.#path}: ${reasonOf(error)}. Name another file with --results.`,
      );
    }
  }
}
