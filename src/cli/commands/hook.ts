// This runs after each of an agent's calls, so all that is heavy waits until a consultation is due.
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import envPaths from "env-paths";
import { checkpointsOf } from "../../advisor/checkpoints/index.ts";
import { type HookAnswer, type HookEvent, readHookEvent, writeHookAnswer } from "../../clients/hooks.ts";
import { messageOf } from "../../core/fault.ts";
import { parseJson } from "../../core/json.ts";
import { printable } from "../../core/printable.ts";
import type { ConsultAtEventOptions } from "../../hook/consult-at-event.ts";
import { mayConsult } from "../../hook/due-at-event.ts";
import { isRoundHeld, releaseAt } from "../../hook/held-round.ts";
import { SessionNotes } from "../../hook/session-notes.ts";
import { type HookOptions, quickCheckpoints } from "../hook/hook-config.ts";

const NO_EVENT = "Expected an agent's hook event on standard input. See conferee setup claude --hooks.";
const HELD =
  "This call was not run. Your advisor asked for changes to the calls of this reply, so read its advice first.";

const WAIT_MS = 200;

/** Answers one event. Whatever fails, it exits with 0 and lets the agent carry on. */
export async function hook(options: HookOptions): Promise<void> {
  const event = process.stdin.isTTY ? undefined : readHookEvent(parseJson(await text(process.stdin)));
  const { advice, notice } = event ? await answerTo(event, options) : { advice: undefined, notice: NO_EVENT };
  // Agents show the advice as well, when it is why a call or an answer was stopped.
  const answer = { advice: advice && printable(advice), notice: notice && printable(`Conferee: ${notice}`) };
  if (advice || notice) console.log(JSON.stringify(writeHookAnswer(answer, event)));
}

async function answerTo({ session, log, happening }: HookEvent, options: HookOptions): Promise<HookAnswer> {
  if (!happening) return {};
  const notes = new SessionNotes(join(envPaths("conferee", { suffix: "" }).log, "hooks"), `${session} ${log}`);
  const event = { session, log, happening, notes };
  try {
    releaseAt(happening, notes);
    let answer = await consultIfDue(event, options);
    // A call must not run while the advisor is still reading its round.
    while (!answer && happening.type === "call") {
      await sleep(WAIT_MS);
      answer = await consultIfDue(event, options);
    }
    const isHeld = happening.type === "call" && !answer?.advice && (await isRoundHeld(notes, happening.call.id, log));
    return isHeld ? { advice: HELD } : (answer ?? {});
  } catch (error) {
    const problem = messageOf(error);
    // A provider's message may hold a request's id, or a time.
    const isNews = notes.isNews(problem.replace(/\S*\d\S*/g, ""));
    return isNews ? { notice: `No advice, so the agent carries on alone. ${problem}` } : {};
  }
}

/** Undefined if another hook of this session is consulting. */
async function consultIfDue(
  event: Omit<ConsultAtEventOptions, "route" | "signal">,
  options: HookOptions,
): Promise<HookAnswer | undefined> {
  const { log, happening, notes } = event;
  const settings = quickCheckpoints(options);
  if (settings && !(await mayConsult(checkpointsOf(settings), { log, happening, marks: notes.marks }))) return {};
  return notes.alone(async () => {
    const stop = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stop.abort());
    const { withHookEngine } = await import("../hook/hook-engine.ts");
    const { consultAtEvent } = await import("../../hook/consult-at-event.ts");
    notes.prune();
    return withHookEngine(options, (engine, route) => consultAtEvent(engine, { ...event, route, signal: stop.signal }));
  });
}
