import { describeActor } from "../../runs/actor.ts";
import { CallTracker } from "../../runs/state/call-tracker.ts";
import type { Entry, FactOf, ModelCall } from "../../runs/state/facts.ts";
import { hanging } from "../output/layout.ts";
import { exactly } from "../output/terminal.ts";
import { showPlan } from "./show-run.ts";

const PROGRESS_LINES = 2;

const showCall = (tool: string, input: string) => hanging("> ", `${tool} ${input}`, PROGRESS_LINES);

/** A call that was refused never started, so this is where it is shown. */
function showResult({ text, is_error, cut_off }: FactOf<"call_finished">, refused?: ModelCall): string {
  if (refused) return `${showCall(refused.name, refused.arguments)}\n${hanging("  refused: ", text, PROGRESS_LINES)}`;
  return hanging(cut_off ? "  cut off: " : is_error ? "  failed: " : "  ok: ", text, PROGRESS_LINES);
}

/** Turns a journal into lines of progress. It is given every entry, in order. */
export class Narrator {
  /** The last entry that it was given. */
  seq = 0;
  readonly #calls = new CallTracker();
  #lastPause?: string;

  /** Empty for an entry that is not worth a line. */
  tell(entry: Entry): string {
    this.seq = entry.seq;
    const refused = this.#calls.follow(entry);
    if (entry.type !== "paused" && entry.type !== "resumed" && entry.type !== "announced") this.#lastPause = undefined;
    switch (entry.type) {
      case "planned":
        return showPlan(entry.plan);
      case "answered":
        return hanging("Answered: ", entry.text);
      case "approval_decided": {
        const decision = [entry.status, entry.decided_by && describeActor(entry.decided_by)].filter(Boolean).join(" ");
        return hanging(`${entry.id}: `, [decision, entry.note].filter(Boolean).join(". "));
      }
      case "replied":
        return entry.calls.length && entry.text.trim() ? hanging("» ", entry.text, 1) : "";
      case "call_started":
        return showCall(entry.tool, exactly(entry.arguments));
      case "call_finished":
        return showResult(entry, refused);
      case "paused": {
        const isNews = entry.reason !== this.#lastPause;
        this.#lastPause = entry.reason;
        return isNews ? hanging(entry.retry_at ? "Paused, to try again: " : "Paused: ", entry.reason) : "";
      }
      case "started":
      case "adopted":
      case "approval_requested":
      case "approval_announced":
      case "announced":
      case "resumed":
      case "reviewed":
      case "interrupted":
      case "ended":
        return "";
    }
  }
}
