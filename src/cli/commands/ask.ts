import { constants } from "node:os";
import { buffer } from "node:stream/consumers";
import { Fault } from "../../core/fault.ts";
import type { Engine } from "../../engine/engine.ts";
import type { ConsultationRecord, TurnRecord } from "../../ledger/records.ts";
import { type Generated, generate, stream } from "../../library/generate.ts";
import type { GenerateOptions } from "../../library/generate-options.ts";
import { type Options, printJson, withEngine } from "../command.ts";
import { withConfigHint } from "../config-option.ts";
import { printable } from "../output/terminal.ts";

export type AskOptions = Options & {
  readonly model?: string;
  readonly advisor?: string;
  readonly consult?: boolean;
  readonly system?: string;
  readonly maxTokens?: number;
};

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const PATIENCE_MS = 5000;

const STOPS: Partial<Record<Generated["stop"], string>> = {
  length: "The answer was cut short. Raise --max-tokens.",
  refusal: "The model refused.",
};

const tell = (text: string) => console.error(printable(text));

/** One turn with no server. Only the answer goes to standard output. */
export const ask = (words: readonly string[], options: AskOptions) =>
  withEngine(options, async (engine) => {
    const request = { ...requestFor(engine, options), prompt: await promptFrom(words) };
    const leaving = new AbortController();
    // Left to end the process, a signal would lose the turn and what it has cost.
    for (const signal of STOP_SIGNALS)
      process.once(signal, () => {
        process.exitCode = 128 + constants.signals[signal];
        leaving.abort();
      });
    // Whatever reads the answer may stop early, as `head` does.
    process.stdout.on("error", () => leaving.abort());
    let turn: TurnRecord | undefined;
    engine.observe((record) => {
      turn = record;
    });
    try {
      if (options.json) printJson(asJson(await generate(engine, { ...request, signal: leaving.signal }), turn));
      else await printAnswer(engine, { ...request, signal: leaving.signal });
    } catch (error) {
      if (leaving.signal.aborted) return;
      if (!(error instanceof Fault) || !turn?.failed_attempts.length) throw error;
      throw new Fault(error.code, `${turn.executor} failed: ${error.message}`);
    } finally {
      // Advice that was paid for is shown even if the answer then failed.
      if (turn?.iterations.length && !options.json)
        tell([...turn.consultations.map(showAdvice), showCost(turn)].join("\n\n"));
    }
  });

function requestFor(engine: Engine, options: AskOptions): GenerateOptions {
  const { model, advisor, consult, system, maxTokens } = options;
  if (consult && !advisor) throw new Fault("invalid_request", "--consult needs --advisor.");
  const executor = model ?? (engine.routes.size === 1 ? [...engine.routes.keys()][0] : undefined);
  if (!executor) {
    const examples = [...engine.routes.keys(), "demo/executor"].join(" or ");
    const message = `Give --model a route or a provider/model, such as ${examples}.`;
    throw new Fault("invalid_request", withConfigHint(message, options));
  }
  // A mistyped name is refused before input is awaited, and before anything is spent.
  try {
    for (const name of [executor, advisor ?? executor]) engine.executorsOf(name);
  } catch (error) {
    throw error instanceof Fault ? new Fault(error.code, withConfigHint(error.message, options)) : error;
  }
  const advisors = advisor ? [{ model: advisor, forward_transcript: true }] : [];
  return { model: executor, advisors, consult, system, maxTokens };
}

async function promptFrom(words: readonly string[]): Promise<string> {
  const pieces = [process.stdin.isTTY ? "" : await pipedText(), words.join(" ")].filter((piece) => piece.trim());
  if (!pieces.length) throw new Fault("invalid_request", "Give a prompt, pipe one in, or both.");
  return pieces.join("\n\n");
}

async function pipedText(): Promise<string> {
  const hint = setTimeout(tell, PATIENCE_MS, "Waiting for piped input to end. If there is none, add </dev/null.");
  const bytes = await buffer(process.stdin).finally(() => clearTimeout(hint));
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).trimEnd();
  } catch {
    throw new Fault("invalid_request", "The piped input is not UTF-8 text.");
  }
}

async function printAnswer(engine: Engine, request: GenerateOptions): Promise<void> {
  let last = "\n";
  let stop: Generated["stop"] | undefined;
  try {
    for await (const event of stream(engine, request)) {
      if (event.type === "done") stop = event.result.stop;
      if (event.type !== "text") continue;
      const text = printable(event.text);
      process.stdout.write(text);
      last = text.at(-1) ?? last;
    }
  } finally {
    if (last !== "\n") process.stdout.write("\n");
  }
  tell(stop && STOPS[stop] ? `\n${STOPS[stop]}\n` : "");
}

function asJson({ id, text, stop, usage }: Generated, turn: TurnRecord | undefined) {
  const { model, executor, consultations, cost_usd, cost_complete } = turn ?? {};
  const tokens = { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens };
  return { id, model, executor, text, stop, consultations, usage: tokens, cost_usd, cost_complete };
}

/** The margin keeps a model's words apart from ours. */
function showAdvice({ model, advice, cause, error }: ConsultationRecord): string {
  if (advice === undefined) return `No advice from ${model}: ${cause ?? error ?? "it is encrypted"}`;
  return `Advice from ${model}:\n${advice.replace(/^/gm, "│ ")}`;
}

function showCost({ executor, consultations, iterations, cost_usd, cost_complete }: TurnRecord): string {
  const unpriced = new Set(iterations.filter((each) => each.cost_usd === null).map((each) => each.model));
  const count = consultations.filter((each) => each.dispatched).length;
  const dollars = `$${cost_usd.toFixed(4)}`;
  const cost = unpriced.size
    ? `cost unknown (no price for ${[...unpriced].join(", ")})`
    : `${cost_complete ? "" : "about "}${dollars}`;
  return `${executor}, ${count} consultation${count === 1 ? "" : "s"}, ${cost}`;
}
