import { eventsOf, type ReplyEvent, type Sink } from "../core/events.ts";
import { extend } from "../core/extend.ts";
import { mintCallId } from "../core/ids.ts";
import { type Call, isText, type Part } from "../core/transcript.ts";
import type { ReplyListener } from "../providers/model-client.ts";

/** What happens to a part as it is written: the client sees it now, may see it once the round is over, or never. */
export type Handling = "show" | "hold" | "hide";

export type RoundRules = {
  handle(part: Part): Handling;
  /** Whether a call can keep the id that the provider gave it. */
  keepsId(call: Call): boolean;
  /** An earlier round has shown text. */
  readonly followsText: boolean;
};

/** Stands between one executor call and the client. */
export class Round implements ReplyListener {
  committed = false;
  /** The reply's parts, with our call ids. */
  parts: Part[] = [];
  #held: Part[] = [];
  /** Events that carry no content yet. They wait, so that another attempt can still replace this one. */
  #waiting: ReplyEvent[] = [];
  #resumes: boolean;
  readonly #rules: RoundRules;
  readonly #sink: Sink;

  constructor(rules: RoundRules, sink: Sink) {
    this.#rules = rules;
    this.#sink = sink;
    this.#resumes = rules.followsText;
  }

  listen(): Sink {
    this.parts = [];
    this.#held = [];
    this.#waiting = [];
    this.#resumes = this.#rules.followsText;
    let handling: Handling = "show";
    let minted: string | undefined;
    const named = (part: Part): Part =>
      minted && part.kind === "call" ? extend(part, { id: minted, issuedId: part.id || undefined }) : part;

    return (events) => {
      for (const event of events) {
        if (event.type === "open") {
          minted = event.part.kind === "call" && !this.#rules.keepsId(event.part) ? mintCallId() : undefined;
          handling = this.#rules.handle(event.part);
          if (handling === "show") this.#waiting.push({ ...event, part: this.#placed(named(event.part)) });
        } else if (event.type === "close") {
          const part = named(event.part);
          if (!event.withdrawn) this.parts.push(part);
          if (handling === "hold" && !event.withdrawn) this.#held.push(part);
          if (handling === "show") this.#pass({ ...event, part: this.#placed(part, true) });
          handling = "show";
        } else if (handling === "show") this.#pass(event);
      }
      return this.committed ? this.#flush() : undefined;
    };
  }

  /** Shows the held parts that `wanted` picks, along with anything that was waiting. */
  release(wanted: (part: Part) => boolean): Promise<void> | undefined {
    for (const part of this.#held.filter(wanted)) this.#waiting.push(...eventsOf(this.#placed(part, true)));
    this.#held = this.#held.filter((part) => !wanted(part));
    return this.#flush();
  }

  #pass(event: ReplyEvent): void {
    this.committed ||= event.type === "delta" || event.type === "close";
    this.#waiting.push(event);
  }

  #flush(): Promise<void> | undefined {
    const events = this.#waiting;
    this.#waiting = [];
    return events.length ? this.#sink(events) : undefined;
  }

  /** Marks this round's first text as following that of an earlier round. */
  #placed(part: Part, closing = false): Part {
    if (!this.#resumes || !isText(part)) return part;
    this.#resumes = !closing;
    return { ...part, resumes: true };
  }
}
