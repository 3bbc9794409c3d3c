import type { AddressInfo } from "node:net";
import Fastify, { type FastifyError, type FastifyReply, type FastifyRequest } from "fastify";
import { Fault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import { dialectOf, ENDPOINTS, noSuchEndpoint, serve } from "../engine/endpoints.ts";
import { type Engine, MEGABYTE } from "../engine/engine.ts";
import { clientLeft, sendFault, tooLarge } from "../engine/exchange.ts";
import { RUN_ENDPOINTS } from "../engine/run-endpoints.ts";
import { ANYONE } from "../engine/turn.ts";
import { admitLocal, isLoopback } from "./access.ts";
import { adminApi } from "./admin.ts";
import { adminToken } from "./admin-token.ts";
import { outletFor } from "./outlet.ts";

export type Server = {
  readonly url: string;
  /** Stops listening, and resolves when the turns in flight have finished. */
  close(): Promise<void>;
};

export type Address = { readonly host: string; readonly port: number };

/** Resolves once the store is open and the port is bound. */
export async function startServer(engine: Engine, { host, port }: Address): Promise<Server> {
  if (!isLoopback(host))
    throw new Fault("invalid_config", "--host: without client keys, the gateway listens on loopback only.");
  await engine.store.open();
  const { limits, timeouts } = engine.config;
  const inFlight = new Set<Promise<void>>();
  const outletOf = (reply: FastifyReply) => outletFor(reply.hijack().raw, timeouts.idle_s * 1000);

  function refuse(error: unknown, request: FastifyRequest, reply: FastifyReply) {
    const { statusCode: status = 500, message } = error as FastifyError;
    const fault =
      error instanceof Fault || status >= 500
        ? error
        : status === 413
          ? tooLarge(limits.body_mb)
          : new Fault("invalid_request", message, { status });
    engine.report(fault);
    // Fastify would close the connection, and a client that is still uploading would see that in place of the answer.
    reply.raw.removeHeader("connection");
    sendFault(outletOf(reply), request.id, dialectOf(request.url, request.headers), fault);
  }

  const app = Fastify({
    bodyLimit: Math.ceil(limits.body_mb * MEGABYTE),
    genReqId: () => newId("turn"),
    frameworkErrors: refuse,
  });
  // Bodies are JSON whatever their label says, since curl labels them as forms.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.setErrorHandler(refuse);
  app.setNotFoundHandler((request, reply) =>
    refuse(noSuchEndpoint(request.method, request.url.replace(/\?.*/, "")), request, reply),
  );
  app.get("/healthz", (request, reply) => reply.header("x-request-id", request.id).send({ status: "ok" }));
  app.register(adminApi(engine, adminToken(engine.options.env ?? process.env, engine.dataDir)));

  for (const endpoint of [...ENDPOINTS, ...RUN_ENDPOINTS]) {
    app.route<{ Params: { param?: string }; Body?: Buffer }>({
      method: endpoint.method,
      url: endpoint.path,
      onRequest(request, _reply, done) {
        admitLocal(request.headers);
        done();
      },
      handler({ id, headers, body, query, params: { param } }, reply) {
        const leaving = new AbortController();
        reply.raw.on("close", () => reply.raw.writableEnded || leaving.abort(clientLeft()));
        const serving = serve(
          engine,
          endpoint,
          { id, caller: ANYONE, headers, body, query, param, signal: leaving.signal },
          outletOf(reply),
        );
        inFlight.add(serving);
        serving.then(() => inFlight.delete(serving));
      },
    });
  }

  await app.listen({ host, port });
  engine.runs.workers.watch();
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`,
    async close() {
      // A connection becomes idle only when its turn ends, and would otherwise stay open for reuse.
      const sweeper = setInterval(() => app.server.closeIdleConnections(), 50);
      await Promise.all([app.close(), engine.runs.workers.stop()]);
      clearInterval(sweeper);
      await Promise.all(inFlight);
    },
  };
}
