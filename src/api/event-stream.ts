import type { ReplyEvent, Sink } from "../core/events.ts";
import type { StreamWriter } from "../dialects/dialect.ts";
import type { ResponseHeaders, ResponseWriter } from "./exchange.ts";

/** A write to a socket costs more than the rest of a delta's work. Timers run late, and this keeps waits under 16 ms. */
const SHARE_MS = 14;

export type EventStreamOptions = {
  readonly writer: StreamWriter;
  readonly response: ResponseWriter;
  readonly heartbeatMs: number;
  headers(): ResponseHeaders;
};

/**
 * A reply's events on their way to a client. The headers wait for the first content or heartbeat, so that an early
 * failure still gets its own status. Deltas that follow each other closely share a write; the first delta of a part,
 * and whatever ends it, never wait.
 */
export class EventStream {
  opened = false;
  readonly #options: EventStreamOptions;
  readonly #heartbeat: NodeJS.Timeout;
  #sharing?: NodeJS.Timeout;
  /** The deltas that wait for the next write. Undefined when a delta would be written at once. */
  #waiting?: string;
  #inPart = false;
  #behind?: Promise<void>;

  constructor(options: EventStreamOptions) {
    this.#options = options;
    const beat = () => (this.#behind ? this.#heartbeat.refresh() : this.#write(options.writer.heartbeat()));
    this.#heartbeat = setTimeout(beat, options.heartbeatMs);
  }

  readonly sink: Sink = (events) => {
    let text = "";
    for (const event of events) text += this.#options.writer.write(event);
    const mayWait = this.#inPart && events.every(isDelta);
    this.#inPart = events.at(-1)?.type === "delta";
    if (mayWait && this.#waiting !== undefined) this.#waiting += text;
    else if (text) this.#write(text, mayWait);
    return this.#behind;
  };

  /** Sends the last text, which `writer.end` or `writer.fail` gave. */
  end(text: string): void {
    this.#open();
    this.#options.response.end((this.#waiting ?? "") + text);
    this.stop();
  }

  stop(): void {
    clearTimeout(this.#heartbeat);
    clearTimeout(this.#sharing);
  }

  #open(): void {
    if (!this.opened) this.#options.response.open(this.#options.headers());
    this.opened = true;
  }

  #write(text: string, holdsNext = false): void {
    this.#open();
    this.#heartbeat.refresh();
    this.#behind = this.#options.response.write((this.#waiting ?? "") + text)?.then(() => (this.#behind = undefined));
    this.#waiting = holdsNext ? "" : undefined;
    if (holdsNext) this.#sharing = this.#sharing?.refresh() ?? setTimeout(() => this.#writeWaiting(), SHARE_MS);
  }

  #writeWaiting(): void {
    if (this.#waiting) this.#write("", true);
    else this.#waiting = undefined;
  }
}

const isDelta = (event: ReplyEvent) => event.type === "delta";
