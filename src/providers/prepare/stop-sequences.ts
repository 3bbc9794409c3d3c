import type { ReplyEvent } from "../../core/events.ts";
import { invalid } from "../../core/fault.ts";
import type { Carries } from "../../dialects/dialect.ts";

/** Each is looked for in every piece of the reply. */
const MOST_WATCHED = 64;

/** Sorts another dialect's stop sequences into those that this one takes and those that we must watch for. */
export function splitStops(stop: readonly string[], takes: Carries["stop"]) {
  const sequences = stop.filter(Boolean);
  const sent = sequences.filter(takes);
  const watched = sequences.filter((sequence, index) => !takes(sequence, index));
  if (watched.length > MOST_WATCHED)
    throw invalid("stop", `this model can be given at most ${sent.length + MOST_WATCHED} stop sequences`);
  return { sent: sent.length ? sent : undefined, watched };
}

/** Ends a reply at the first of these sequences in its text. The rest is still read, since the usage comes last. */
export class StopWatcher {
  /** The sequence that ended the reply, once one has. */
  met?: string;
  readonly #sequences: readonly string[];
  #state: "between" | "text" | "over" = "between";
  /** The open text as far as it has been passed on, and the end of it that may yet become a sequence. */
  #passed = "";
  #held = "";

  constructor(sequences: readonly string[]) {
    this.#sequences = sequences;
  }

  /** Takes the events of one reply, in order. */
  cut(events: readonly ReplyEvent[]): ReplyEvent[] {
    return events.flatMap((event) => this.#take(event));
  }

  #take(event: ReplyEvent): ReplyEvent[] {
    if (this.#state === "over") return [];
    if (event.type === "open" && event.part.kind === "text") {
      this.#state = "text";
      this.#passed = "";
    }
    if (this.#state !== "text") return [event];
    if (event.type === "delta") return this.met ? [] : this.#read(this.#held + event.text);
    if (event.type !== "close" || event.part.kind !== "text") return [event];
    this.#state = this.met ? "over" : "between";
    if (this.met) return [{ ...event, part: { ...event.part, text: this.#passed } }];
    return [...this.#pass(this.#held, ""), event];
  }

  #read(text: string): ReplyEvent[] {
    // The one that is finished first wins, so that it doesn't matter where the deltas divide.
    const [first] = this.#sequences
      .map((sequence) => ({ sequence, at: text.indexOf(sequence) }))
      .filter(({ at }) => at >= 0)
      .sort((a, b) => a.at + a.sequence.length - (b.at + b.sequence.length));
    this.met = first?.sequence;
    if (first) return this.#pass(text.slice(0, first.at), "");
    const safe = Math.min(...this.#sequences.map((sequence) => whereItMayBegin(sequence, text)));
    return this.#pass(text.slice(0, safe), text.slice(safe));
  }

  #pass(text: string, held: string): ReplyEvent[] {
    this.#passed += text;
    this.#held = held;
    return text ? [{ type: "delta", text }] : [];
  }
}

/** The first place from which the rest of `text` is a beginning of `sequence`. */
function whereItMayBegin(sequence: string, text: string): number {
  let at = Math.max(0, text.length - sequence.length);
  while (!sequence.startsWith(text.slice(at))) at += 1;
  return at;
}
