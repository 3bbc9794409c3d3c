import { endpointFor, noSuchEndpoint, serveEndpoint } from "../api/endpoints.ts";
import { clientLeft, type ResponseWriter, sendFault, tooLarge } from "../api/exchange.ts";
import { newId } from "../core/ids.ts";
import { dialectOf } from "../dialects/index.ts";
import type { Engine } from "../engine/engine.ts";
import { MEGABYTE } from "../engine/engine.ts";
import { ANYONE } from "../keys/caller.ts";
import { type Channel, openChannel } from "./channel.ts";
import { checkOpen } from "./check-open.ts";

const encoder = new TextEncoder();

/** The client API as a `fetch` that stays in this process. The URL's host and any key are ignored. */
export async function fetchFrom(engine: Engine, input: string | URL | Request, init?: RequestInit): Promise<Response> {
  checkOpen(engine);
  const request = new Request(input, init);
  // A Request's own signal stops following the caller's once the Request is collected.
  const signal = init?.signal ?? (input instanceof Request ? input : request).signal;
  const body = new Uint8Array(await request.arrayBuffer());
  signal.throwIfAborted();
  const { pathname } = new URL(request.url);
  const path = pathname.slice(Math.max(0, pathname.lastIndexOf("/v1/")));
  const { endpoint, param } = endpointFor(request.method, path);
  const [id, headers, leaving] = [newId("turn"), Object.fromEntries(request.headers), new AbortController()];

  return new Promise((resolve, reject) => {
    let channel: Channel<Uint8Array> | undefined;
    const leave = () => leaving.abort(clientLeft());
    const onAbort = () => {
      leave();
      channel?.fail(signal.reason);
      reject(signal.reason);
    };
    const responseWriter: ResponseWriter = {
      send: (status, headers, text) => resolve(new Response(text, { status, headers })),
      open(headers) {
        channel = openChannel(leave, engine.config.timeouts.idle_s * 1000);
        resolve(new Response(channel.readable, { headers }));
      },
      write: (text) => channel?.push(encoder.encode(text)),
      end(text) {
        responseWriter.write(text);
        channel?.close();
      },
    };
    const limit = engine.config.limits.body_mb;
    if (!endpoint || body.length > limit * MEGABYTE) {
      return sendFault(
        responseWriter,
        id,
        dialectOf(path, headers),
        endpoint ? tooLarge(limit) : noSuchEndpoint(request.method, path),
      );
    }
    signal.addEventListener("abort", onAbort);
    serveEndpoint(
      engine,
      endpoint,
      { id, caller: ANYONE, headers, body, param, signal: leaving.signal },
      responseWriter,
    ).finally(() => signal.removeEventListener("abort", onAbort));
  });
}
