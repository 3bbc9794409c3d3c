import { judgeOf } from "../../advisor/safeguards/judge.ts";
import { type Judge, verdictsHook } from "../../advisor/safeguards/verdicts-hook.ts";
import type { JsonObject } from "../../core/json.ts";
import { clientOf } from "../../dialects/index.ts";
import type { LoopHook } from "../../loop/hooks.ts";
import type { PreparedTurn } from "../turn/prepare-turn.ts";
import { askHelper } from "./ask-helper.ts";

/** The client waits for its verdicts, and has checks of its own to fall back on. */
const JUDGE_TIMEOUT_MS = 60_000;

/** For a client that asks for its calls to be checked for danger, as Claude Code does in auto mode. */
export function checkCallsHook(turn: PreparedTurn): LoopHook | undefined {
  const safeguards = clientOf(turn.sent)?.safeguards;
  const context = safeguards?.askedIn(turn.sent);
  return safeguards && context && verdictsHook(safeguards, judgeFor(turn, context));
}

function judgeFor(turn: PreparedTurn, context: JsonObject): Judge | undefined {
  const { engine, route } = turn;
  const model = route?.safeguards?.judge;
  const target = model && engine.targetOf(model);
  if (!target) return undefined;
  return judgeOf({
    model,
    context,
    redact: engine.models.redact,
    isSubagent: turn.speaker.role === "subagent",
    ask: (request) => askHelper(turn, target, request, "safeguards", JUDGE_TIMEOUT_MS),
  });
}
