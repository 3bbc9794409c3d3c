import type { ServerResponse } from "node:http";
import type { ResponseHeaders, ResponseWriter } from "../api/exchange.ts";

/** A client that reads nothing for `patienceMs` is cut off, so that it can't hold an upstream open for ever. */
export class HttpResponseWriter implements ResponseWriter {
  readonly #response: ServerResponse;
  readonly #patienceMs: number;
  readonly #onStatus?: (status: number) => void;
  #behind?: Promise<void>;
  #hasLagged = false;

  constructor(response: ServerResponse, patienceMs: number, onStatus?: (status: number) => void) {
    this.#response = response;
    this.#patienceMs = patienceMs;
    this.#onStatus = onStatus;
  }

  send(status: number, headers: ResponseHeaders, body: string): void {
    this.#onStatus?.(status);
    this.#response.writeHead(status, { "content-length": Buffer.byteLength(body), ...headers });
    this.end(body);
  }

  open(headers: ResponseHeaders): void {
    // Node keeps the head for as long as the stream lasts. Written by itself, it is one string and not dozens of pieces.
    this.#response.writeHead(200, headers).write("", "latin1");
  }

  write(text: string): Promise<void> | undefined {
    if (this.#response.destroyed || this.#response.write(text)) return undefined;
    this.#hasLagged = true;
    this.#behind ??= this.#caughtUp();
    return this.#behind;
  }

  end(text: string): void {
    this.write(text);
    // Node takes the connection of an ended response for idle, and a drain would close it with text still unsent.
    if (this.#hasLagged) this.#response.write("", () => this.#response.end());
    else this.#response.end();
  }

  #caughtUp(): Promise<void> {
    const response = this.#response;
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        response.destroy();
        // A response that is queued behind another on its connection never hears that it closed.
        done();
      }, this.#patienceMs);
      const done = () => {
        clearTimeout(timer);
        response.off("drain", done).off("close", done);
        this.#behind = undefined;
        resolve();
      };
      response.on("drain", done).on("close", done);
    });
  }
}
