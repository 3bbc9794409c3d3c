import { judgeOf } from "../../advisor/safeguards/judge.ts";
import { type Judge, verdictsHook } from "../../advisor/safeguards/verdicts-hook.ts";
import type { JsonObject } from "../../core/json.ts";
import { clientOf } from "../../dialects/index.ts";
import type { LoopHook } from "../../loop/hooks.ts";
import { NO_LISTENER } from "../../providers/model-client.ts";
import type { PreparedTurn } from "../turn/prepare-turn.ts";

/** The client waits for its verdicts, and has checks of its own to fall back on. */
const JUDGE_TIMEOUT_MS = 60_000;

/** For a client that asks for its calls to be checked for danger, as Claude Code does in auto mode. */
export function checkCallsHook(turn: PreparedTurn): LoopHook | undefined {
  const safeguards = clientOf(turn.sent)?.safeguards;
  const context = safeguards?.askedIn(turn.sent);
  return safeguards && context && verdictsHook(safeguards, judgeFor(turn, context));
}

function judgeFor({ engine, models, route, options, tally }: PreparedTurn, context: JsonObject): Judge | undefined {
  const model = route?.safeguards?.judge;
  const target = model && engine.targetOf(model);
  if (!target) return undefined;
  return judgeOf({
    model,
    context,
    redact: engine.models.redact,
    ask: (request) =>
      models
        .ask([target], request, {
          signal: AbortSignal.any([options.signal, AbortSignal.timeout(JUDGE_TIMEOUT_MS)]),
          listener: NO_LISTENER,
          onAttempt: (attempt) => tally.add("advisor_message", attempt, { assist: "safeguards" }),
        })
        .catch(() => {
          options.signal.throwIfAborted();
          return undefined;
        }),
  });
}
