import { requestFor, reviewOf } from "../advisor/checkpoints/firing.ts";
import { consultationMark } from "../advisor/consultation/consultant.ts";
import { requestWithoutPrompt } from "../advisor/consultation/consultation-request.ts";
import { asksForAdvice } from "../advisor/hooks/asked-advice.ts";
import { endHeadline } from "../clients/display/headlines.ts";
import type { Happening, HookAnswer } from "../clients/hooks.ts";
import { conversationNamed } from "../clients/identify.ts";
import { firstAdvisorOf, type Route } from "../config/routes.ts";
import { Fault } from "../core/fault.ts";
import { mintCallId } from "../core/ids.ts";
import { type Message, marksIn, textOf } from "../core/transcript.ts";
import type { Engine } from "../engine/engine.ts";
import { runConsultationTurn } from "../engine/turn/consultation-turn.ts";
import { dueAtEvent } from "./due-at-event.ts";
import { holdRound } from "./held-round.ts";
import { wholeSession } from "./session-at-event.ts";
import type { SessionNotes } from "./session-notes.ts";

export type ConsultAtEventOptions = {
  readonly route: Route;
  readonly session: string;
  readonly log: string | undefined;
  readonly happening: Happening;
  readonly notes: SessionNotes;
  readonly signal: AbortSignal;
};

function occasionOf({ route, happening }: ConsultAtEventOptions, transcript: readonly Message[]) {
  const advisor = firstAdvisorOf(route);
  if (happening.type === "prompt")
    return asksForAdvice(transcript)
      ? { request: requestWithoutPrompt(mintCallId(), advisor, "user", transcript) }
      : undefined;
  const due = dueAtEvent(route.checks, happening, transcript);
  return due && { request: requestFor(due, advisor), due };
}

/** Consults if the event calls for it, within the route's budget, and books that. Throws a Fault if no advice came. */
export async function consultAtEvent(engine: Engine, options: ConsultAtEventOptions): Promise<HookAnswer> {
  const { route, session, log, happening, notes, signal } = options;
  const { transcript, isFirstInTask, place } = await wholeSession({ log, happening, marks: notes.marks });
  const { request, due } = occasionOf(options, transcript) ?? {};
  if (!request) return {};
  const conversation = conversationNamed(session);
  const { record, turn } = await runConsultationTurn(engine, {
    api: "hook",
    route,
    conversation,
    request,
    transcript,
    startsTask: isFirstInTask,
    signal,
  });
  const message = due ? reviewOf(record, due).message : consultationMark("user", record.advice);
  const advice = textOf(message.parts) || undefined;
  // The hold goes first, since the hook of a parallel call stops waiting once it finds the mark.
  if (advice && happening.type === "call") holdRound(notes, happening.call.id, log);
  for (const mark of marksIn([message])) notes.addMark({ ...mark, ...place });
  if (record.error === "budget_exceeded")
    throw new Fault("budget_exceeded", `The budget of the route ${route.name} is spent.`);
  if (record.error) throw new Fault("upstream_error", `${record.model}: ${record.cause ?? record.error}`);

  const headline = `${endHeadline(record)} (${record.model}${turn.cost_complete ? `, $${turn.cost_usd.toFixed(3)}` : ""})`;
  // Agents show why a hook stopped a call or an answer, but not what it added beside a result or a prompt.
  const isHidden = advice && (happening.type === "results" || happening.type === "prompt");
  return { advice, notice: isHidden ? `${headline}\n${record.advice}` : headline };
}
