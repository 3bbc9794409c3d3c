import type { Dispatcher } from "undici";
import { Fault, messageOf } from "../../core/fault.ts";
import type { SendOptions } from "../provider.ts";
import type { Network } from "./network.ts";
import { READ_BYTES } from "./shared-reads.ts";
import type { HttpRequest } from "./transport.ts";

/** A response whose body is still to be read, once. */
export type ProviderResponse = {
  readonly status: number;
  readonly contentType: string;
  readonly retryAfterMs?: number;
  readonly noRetry: boolean;
  /** Hands the body to `take`. Whatever has gathered when the body ends is handed over at once. */
  pump(take: BodyReader["take"], gatherUntil?: BodyReader["gatherUntil"]): Promise<void>;
};

type BodyReader = {
  /** A promise says that the reader is behind. Chunks gather until it settles, and too many hold back the provider. */
  take(chunk: Buffer): unknown;
  /** Asked if the reader has kept up. Chunks gather until its promise resolves, or until there are too many. */
  gatherUntil?(taken: Buffer): Promise<void> | undefined;
  resolve(): void;
  reject(fault: Fault): void;
};

/** Whoever waits for the response to begin. */
type Asker = { onResponse(response: ProviderResponse): void; onUnreached(error: Error): void };

type Headers = Dispatcher.ResponseData["headers"];

/** The provider exceeded our limit on time or size. It isn't retried, since that would be as slow or as dear again. */
export class LimitExceeded extends Fault {}

type PostOptions = Pick<SendOptions, "signal" | "onSent">;

/** Throws a Fault if the provider can't be reached or stays silent, and so does reading the body. */
export async function post(
  network: Network,
  { url, headers, body }: HttpRequest,
  options: PostOptions,
): Promise<ProviderResponse> {
  const { origin, pathname, search } = new URL(url);
  const dispatcher = await network.dispatcher();
  options.signal.throwIfAborted();
  return new Promise((onResponse, reject) => {
    const onUnreached = (error: Error) =>
      reject(networkFault("upstream_unreachable", `could not reach ${origin}`, error));
    dispatcher.dispatch(
      {
        origin,
        path: pathname + search,
        method: "POST",
        headers: { "content-type": "application/json", ...headers },
        body,
      },
      new Receiver(network.maxReplyBytes, options, { onResponse, onUnreached }),
    );
  });
}

/**
 * Reading goes on while up to this much gathers, so that the body's end is seen at once. Each time that undici resumes
 * it reads the socket again, so pausing after less than a read would let a slow reader's backlog grow in the socket.
 */
const MAX_GATHERED_BYTES = READ_BYTES;

/** Takes a response straight from undici's parser. A Node stream between them would add up to a tenth to a turn's CPU. */
class Receiver implements Dispatcher.DispatchHandler {
  readonly #signal: AbortSignal;
  readonly #onSent?: () => void;
  // undici can't abort a request that is still connecting, so that one is left to be aborted when it starts.
  readonly #abort = () =>
    this.#controller ? this.#controller.abort(this.#signal.reason) : this.#asker?.onUnreached(this.#signal.reason);
  #asker?: Asker;
  #controller?: Dispatcher.DispatchController;
  #bytesLeft: number;
  #chunks: Buffer[] = [];
  #gatheredBytes = 0;
  #state: "reading" | "gathering" | "behind" = "reading";
  #end?: { readonly error?: Error };
  #reader?: BodyReader;

  constructor(maxBytes: number, { signal, onSent }: PostOptions, asker: Asker) {
    this.#bytesLeft = maxBytes;
    this.#signal = signal;
    this.#onSent = onSent;
    this.#asker = asker;
    signal.addEventListener("abort", this.#abort);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#signal.aborted) this.#abort();
    else this.#onSent?.();
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number, headers: Headers): void {
    // These would keep their whole network chunk in memory for as long as a stream lasts.
    controller.rawHeaders = null;
    if (status < 200) return;
    const retryAfterMs = status < 300 ? undefined : retryAfter(headers);
    this.#asker?.onResponse({
      status,
      contentType: String(headers["content-type"]),
      retryAfterMs,
      noRetry: headers["x-should-retry"] === "false",
      pump: (take, gatherUntil) =>
        new Promise((resolve, reject) => {
          this.#reader = { take, gatherUntil, resolve, reject };
          this.#deliver();
        }),
    });
    this.#asker = undefined;
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    this.#bytesLeft -= chunk.length;
    if (this.#bytesLeft < 0)
      controller.abort(new LimitExceeded("upstream_error", "The provider's reply is larger than limits.reply_mb."));
    else this.#chunks.push(chunk);
    this.#gatheredBytes += chunk.length;
    if (this.#state === "reading") this.#deliver();
    else if (this.#gatheredBytes <= MAX_GATHERED_BYTES) return;
    else if (this.#state === "behind") controller.pause();
    else this.#endGathering();
  }

  onResponseEnd(): void {
    this.#finish();
  }

  onResponseError(_: unknown, error: Error): void {
    this.#asker?.onUnreached(error);
    this.#finish(error);
  }

  #finish(error?: Error): void {
    this.#signal.removeEventListener("abort", this.#abort);
    this.#end = { error };
    this.#deliver();
  }

  /** Gives the reader what has come, and then the end. */
  #deliver(): void {
    const reader = this.#reader;
    if (!reader) return;
    try {
      const chunks = this.#chunks.splice(0);
      this.#gatheredBytes = 0;
      const chunk = chunks.length > 1 ? Buffer.concat(chunks) : chunks[0];
      const taking = chunk && reader.take(chunk);
      if (this.#end?.error) this.#fail(this.#end.error);
      else if (this.#end) reader.resolve();
      else if (taking instanceof Promise) this.#waitFor(taking);
      else if (chunk) this.#gatherUntil(reader.gatherUntil?.(chunk));
    } catch (error) {
      this.#fail(error);
    }
  }

  #gatherUntil(moment: Promise<void> | undefined): void {
    if (!moment) return;
    this.#state = "gathering";
    moment.then(() => this.#endGathering());
  }

  /** The moment may come after a burst has ended the gathering, and must not pass for the reader's catching up. */
  #endGathering(): void {
    if (this.#state !== "gathering") return;
    this.#state = "reading";
    this.#deliver();
  }

  #waitFor(taking: Promise<unknown>): void {
    this.#state = "behind";
    const readOn = () => {
      this.#state = "reading";
      this.#deliver();
      this.#controller?.resume();
    };
    taking.then(readOn).catch((error) => this.#fail(error));
  }

  #fail(error: unknown): void {
    this.#reader?.reject(
      error instanceof Fault ? error : networkFault("upstream_broken", "the reply broke off", error),
    );
    this.#reader = undefined;
    if (!this.#end) this.#controller?.abort(error as Error);
  }
}

function networkFault(code: "upstream_unreachable" | "upstream_broken", what: string, error: unknown): Fault {
  const { code: reason } = error as { code?: string };
  if (reason === "UND_ERR_HEADERS_TIMEOUT" || reason === "UND_ERR_BODY_TIMEOUT") {
    return new LimitExceeded("timeout", "The provider sent nothing within timeouts.idle_s.");
  }
  // A proxy's refusal comes as an abort, and only the message gives its status.
  const why = reason && reason !== "UND_ERR_ABORTED" ? reason : messageOf(error);
  const fix = code === "upstream_unreachable" ? ". Check that it is up, and its base_url." : "";
  return new Fault(code, `${what} (${why})${fix}`);
}

/** `retry-after` is in seconds, or a date. */
function retryAfter({ "retry-after-ms": ms, "retry-after": after }: Headers) {
  const readings = [Number(ms), Number(after) * 1000, Date.parse(String(after)) - Date.now()];
  const wait = readings.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(wait, 0);
}
