// The client API for one agent that this process starts. It has no console and runs no planned runs.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import getRawBody from "raw-body";
import { endpointFor, noSuchEndpoint, serveEndpoint } from "../api/endpoints.ts";
import { type ClientRequest, clientLeft, sendFault, tooLarge } from "../api/exchange.ts";
import { Fault } from "../core/fault.ts";
import { digest, newId } from "../core/ids.ts";
import { dialectOf } from "../dialects/index.ts";
import { type Engine, MEGABYTE } from "../engine/engine.ts";
import { ANYONE, type Caller } from "../keys/caller.ts";
import { bearerIn } from "./access.ts";
import { HttpResponseWriter } from "./response-writer.ts";

export type PrivateServer = {
  readonly url: string;
  /** The only key that it takes. */
  readonly key: string;
  /** Cuts off any turn in flight, and resolves once that is in the ledger. The engine stays open. */
  close(): Promise<void>;
};

/** Listens on a free loopback port. Its turns are `caller`'s, whose limits apply. */
export async function startPrivateServer(
  engine: Engine,
  caller: Caller = ANYONE,
  fixed?: ClientRequest["fixed"],
): Promise<PrivateServer> {
  const key = `cfs_${randomBytes(24).toString("base64url")}`;
  const { limits, timeouts } = engine.config;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "", url = "", headers } = request;
    const [id, path = ""] = [newId("turn"), url.split("?")[0]];
    const responseWriter = new HttpResponseWriter(response, timeouts.idle_s * 1000);
    const leaving = new AbortController();
    response.on("close", () => response.writableEnded || leaving.abort(clientLeft()));
    try {
      if (digest(bearerIn(headers) ?? "") !== digest(key))
        throw new Fault("unauthenticated", "This gateway serves only the agent that it was started for.");
      const { endpoint, param } = endpointFor(method, path);
      if (!endpoint) throw noSuchEndpoint(method, path);
      if (endpoint.rated) await engine.rates.count(caller);
      const body = await getRawBody(request, { limit: Math.ceil(limits.body_mb * MEGABYTE) }).catch((error) => {
        throw error.status === 413 ? tooLarge(limits.body_mb) : clientLeft();
      });
      await serveEndpoint(
        engine,
        endpoint,
        { id, caller, headers, body, param, signal: leaving.signal, fixed },
        responseWriter,
      );
    } catch (error) {
      engine.report(error);
      request.resume();
      sendFault(responseWriter, id, dialectOf(path, headers), error);
    }
  }

  const inFlight = new Set<Promise<void>>();
  const server = createServer((request, response) => {
    const serving = serve(request, response).finally(() => inFlight.delete(serving));
    inFlight.add(serving);
  });
  await engine.store.open();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    key,
    async close() {
      server.close().closeAllConnections();
      await Promise.all(inFlight);
    },
  };
}
