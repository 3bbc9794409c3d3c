import type { AddressInfo } from "node:net";
import Fastify, { type FastifyError, type FastifyReply, type FastifyRequest } from "fastify";
import { Fault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import { dialectOf, noSuchEndpoint } from "../engine/endpoints.ts";
import type { Engine } from "../engine/engine.ts";
import { sendFault, tooLarge } from "../engine/exchange.ts";
import { MEGABYTE } from "../engine/gateway.ts";
import type { Environment } from "../models/presets.ts";
import { isLoopback } from "./access.ts";
import { adminApi } from "./admin.ts";
import { adminToken } from "./admin-token.ts";
import { clientApi } from "./client-api.ts";
import { createMetrics } from "./metrics.ts";
import { outletFor } from "./outlet.ts";
import { Service } from "./service.ts";

export type Server = {
  readonly url: string;
  readonly service: Service;
  /** Stops listening, and resolves when the turns in flight have finished. */
  close(): Promise<void>;
};

export type Address = { readonly host: string; readonly port: number };

/** How long a client has to send its whole request. */
const UPLOAD_MS = 300_000;

async function tracingFor(env: Environment) {
  const base = env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/$/, "");
  const url = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || (base && `${base}/v1/traces`);
  if (!url || env.OTEL_SDK_DISABLED === "true") return undefined;
  return (await import("./tracing.ts")).createTracing(url, env.OTEL_SERVICE_NAME || "conferee");
}

/** Resolves once the store is open and the port is bound. */
export async function startServer(first: Engine, { host, port }: Address): Promise<Server> {
  const { env = process.env } = first.options;
  const { body_mb } = first.config.limits;
  await first.store.open();
  const [metrics, tracing] = [createMetrics(), await tracingFor(env)];
  const service = new Service(first, (turn) => {
    metrics.count(turn);
    tracing?.trace(turn);
  });
  const outletOf = (reply: FastifyReply) => outletFor(reply.hijack().raw, service.engine.config.timeouts.idle_s * 1000);

  function refuse(error: unknown, request: FastifyRequest, reply: FastifyReply) {
    const fault = explained(error, body_mb);
    service.engine.report(fault);
    // Fastify would close the connection, and a client that is still uploading would see that in place of the answer.
    reply.raw.removeHeader("connection");
    sendFault(outletOf(reply), request.id, dialectOf(request.url, request.headers), fault);
  }

  const app = Fastify({
    bodyLimit: Math.ceil(body_mb * MEGABYTE),
    requestTimeout: UPLOAD_MS,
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
  app.get("/readyz", async (request, reply) => {
    const ready = await service.engine.isReady();
    return reply
      .code(ready ? 200 : 503)
      .header("x-request-id", request.id)
      .send({ status: ready ? "ok" : "store_unavailable" });
  });
  app.register(adminApi(service, adminToken(env, first.dataDir), metrics));
  clientApi(app, service, isLoopback(host), outletOf);

  await app.listen({ host, port });
  first.runs.workers.watch();
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`,
    service,
    async close() {
      // A connection becomes idle only when its turn ends, and would otherwise stay open for reuse.
      const sweeper = setInterval(() => app.server.closeIdleConnections(), 50);
      await Promise.all([app.close(), service.drain()]);
      clearInterval(sweeper);
      // A request that was still uploading has begun since.
      await service.drain();
      await tracing?.close();
    },
  };
}

/** Fastify's own refusals, as Faults. */
function explained(error: unknown, bodyMb: number): unknown {
  const { statusCode: status = 500, message } = error as FastifyError;
  if (error instanceof Fault || status >= 500) return error;
  return status === 413 ? tooLarge(bodyMb) : new Fault("invalid_request", message, { status });
}
