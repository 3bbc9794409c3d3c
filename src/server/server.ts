import type { AddressInfo } from "node:net";
import Fastify, { type FastifyError, type FastifyReply, type FastifyRequest } from "fastify";
import { noSuchEndpoint } from "../api/endpoints.ts";
import { sendFault, tooLarge } from "../api/exchange.ts";
import type { Environment } from "../core/environment.ts";
import { stringifyExact } from "../core/exact-json.ts";
import { Fault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import { dialectOf } from "../dialects/index.ts";
import type { Engine } from "../engine/engine.ts";
import { MEGABYTE } from "../engine/engine.ts";
import type { TurnRecord } from "../ledger/records.ts";
import { RENEW_MS } from "../store/leases.ts";
import { isLoopback } from "./access.ts";
import { adminApi } from "./admin/admin-api.ts";
import { adminToken } from "./admin/admin-token.ts";
import { clientApi } from "./client-api.ts";
import { webConsole } from "./console/console.ts";
import { signInLink } from "./console/sign-in-link.ts";
import { drain } from "./drain.ts";
import { HttpResponseWriter } from "./response-writer.ts";
import { type ReloadOptions, Service } from "./service.ts";
import { createMetrics } from "./telemetry/metrics.ts";

export type Server = {
  readonly url: string;
  readonly service: Service;
  /** A link that opens the console once, within minutes. */
  signInLink(): string;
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
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new Fault("invalid_config", "The OTEL_EXPORTER_OTLP endpoint must be a URL, such as http://collector:4318.");
  return (await import("./telemetry/tracing.ts")).createTracing(url, env.OTEL_SERVICE_NAME || "conferee");
}

/** Resolves once the store is open and the port is bound. */
export async function startServer(
  first: Engine,
  { host, port }: Address,
  reloadOptions?: ReloadOptions,
): Promise<Server> {
  const { env = process.env } = first.options;
  const { body_mb } = first.config.limits;
  await first.store.open();
  const tracing = await tracingFor(env);
  const onTurn = (turn: TurnRecord) => {
    metrics.count(turn);
    tracing?.trace(turn, service.engine.catalog);
  };
  const service: Service = new Service(first, onTurn, reloadOptions);
  const metrics = createMetrics(service);
  const responseWriterOf = (reply: FastifyReply) =>
    new HttpResponseWriter(reply.hijack().raw, service.engine.config.timeouts.idle_s * 1000, metrics.countResponse);

  function refuse(error: unknown, request: FastifyRequest, reply: FastifyReply) {
    const fault = asRefusal(error, body_mb);
    service.engine.report(fault);
    // Fastify would close the connection, and a client that is still uploading would see that in place of the answer.
    reply.raw.removeHeader("connection");
    sendFault(responseWriterOf(reply), request.id, dialectOf(request.url, request.headers), fault);
  }

  const app = Fastify({
    bodyLimit: Math.ceil(body_mb * MEGABYTE),
    // For a conversation's name, which a client chooses.
    routerOptions: { maxParamLength: 1024 },
    requestTimeout: UPLOAD_MS,
    // With Node's 16 KB, a Responses stream's first event alone would count as a client that has fallen behind.
    http: { highWaterMark: 65_536 },
    genReqId: () => newId("turn"),
    frameworkErrors: refuse,
    // A request that reaches an open connection during the drain is served, and the connection then closed.
    return503OnClosing: false,
    // Given none, Fastify loads its own schema compilers, which slow the start.
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
  });
  // Bodies are JSON whatever their label says, since curl labels them as forms.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.setErrorHandler(refuse);
  app.setReplySerializer((payload) => stringifyExact(payload));
  // An unknown path is refused here, as Fastify would first read the whole body from a caller that nobody has checked.
  app.addHook("onRequest", (request, _reply, done) => done(request.is404 ? notFound(request) : undefined));
  app.setNotFoundHandler((request, reply) => refuse(notFound(request), request, reply));
  app.get("/healthz", (request, reply) => reply.header("x-request-id", request.id).send({ status: "ok" }));
  app.get("/readyz", async (request, reply) => {
    const ready = await service.engine.isReady();
    return reply
      .code(ready ? 200 : 503)
      .header("x-request-id", request.id)
      .send({ status: ready ? "ok" : "store_unavailable" });
  });
  const token = adminToken(env, first.dataDir);
  app.register(adminApi(service, token, metrics));
  app.register(webConsole(service, token, responseWriterOf));
  clientApi(app, service, isLoopback(host), responseWriterOf);

  await app.listen({ host, port });
  first.runs.workers.watch();
  const catchingUp = setInterval(() => service.catchUp(), RENEW_MS).unref();
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
  return {
    url,
    service,
    signInLink: () => signInLink(url, token),
    async close() {
      clearInterval(catchingUp);
      await drain(app, service);
      await tracing?.close();
    },
  };
}

function noSchemas(): never {
  throw new Error("Routes have no JSON schemas: their input is checked with zod.");
}

const notFound = ({ method, url }: FastifyRequest) => noSuchEndpoint(method, url.replace(/\?.*/, ""));

/** Fastify's own refusals, as Faults. */
function asRefusal(error: unknown, bodyMb: number): unknown {
  const { statusCode: status = 500, message } = error as FastifyError;
  if (error instanceof Fault || status >= 500) return error;
  return status === 413 ? tooLarge(bodyMb) : new Fault("invalid_request", message, { status });
}
