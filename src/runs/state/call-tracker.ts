// The console imports this too.
import type { Entry, ModelCall } from "./facts.ts";

/** Follows a journal in order to say which call was refused, since such a call has no entry of its own. */
export class CallTracker {
  /** The executor's calls that are not over. */
  #open: ModelCall[] = [];
  #hasStarted = false;

  /** Takes every entry, in order. Returns the call that this one finishes, if that call never started. */
  follow(entry: Entry): ModelCall | undefined {
    if (entry.type === "replied") this.#open = entry.calls.toReversed();
    if (entry.type === "call_started") this.#hasStarted = true;
    if (entry.type === "planned" && entry.call_id !== undefined) this.#open.pop();
    if (entry.type !== "call_finished") return undefined;
    const call = this.#open.pop();
    const refused = this.#hasStarted ? undefined : call;
    this.#hasStarted = false;
    return refused;
  }
}
