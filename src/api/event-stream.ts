import type { Reply, Sink } from "../core/events.ts";
import type { Fault } from "../core/fault.ts";
import type { StreamWriter } from "../dialects/dialect.ts";
import type { ResponseHeaders, ResponseWriter } from "./exchange.ts";

export type EventStreamOptions = {
  readonly writer: StreamWriter;
  readonly response: ResponseWriter;
  readonly heartbeatMs: number;
  headers(): ResponseHeaders;
};

/**
 * A reply's events on their way to a client. The headers wait for the first content or heartbeat, so that an early
 * failure still gets its own status.
 */
export class EventStream {
  #opened = false;
  readonly #options: EventStreamOptions;
  readonly #heartbeat: NodeJS.Timeout;
  #behind?: Promise<void>;

  constructor(options: EventStreamOptions) {
    this.#options = options;
    const beat = () => (this.#behind ? this.#heartbeat.refresh() : this.#write(options.writer.heartbeat()));
    this.#heartbeat = setTimeout(beat, options.heartbeatMs);
  }

  readonly sink: Sink = (events) => {
    let text = "";
    for (const event of events) text += this.#options.writer.write(event);
    if (text) this.#write(text);
    return this.#behind;
  };

  end(reply: Reply): void {
    this.#endWith(this.#options.writer.end(reply));
  }

  /** Ends the stream with the fault. False if it hasn't begun, so that the fault can be the response's status. */
  fail(fault: Fault): boolean {
    clearTimeout(this.#heartbeat);
    if (this.#opened) this.#endWith(this.#options.writer.fail(fault));
    return this.#opened;
  }

  #endWith(text: string): void {
    clearTimeout(this.#heartbeat);
    this.#open();
    this.#options.response.end(text);
  }

  #open(): void {
    if (!this.#opened) this.#options.response.open(this.#options.headers());
    this.#opened = true;
  }

  #write(text: string): void {
    this.#open();
    this.#heartbeat.refresh();
    this.#behind = this.#options.response.write(text)?.then(() => (this.#behind = undefined));
  }
}
