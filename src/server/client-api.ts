import type { ServerResponse } from "node:http";
import type { FastifyInstance, FastifyReply } from "fastify";
import { APPROVAL_ENDPOINTS } from "../api/approval-endpoints.ts";
import { ENDPOINTS, type Endpoint, serveEndpoint } from "../api/endpoints.ts";
import { type ClientRequest, clientLeft, type ResponseWriter } from "../api/exchange.ts";
import { RUN_ENDPOINTS } from "../api/run-endpoints.ts";
import type { Caller } from "../keys/caller.ts";
import { callerOf, checkRole, hideStoreFailure } from "./access.ts";
import { BytesInFlight, countedBody } from "./bytes-in-flight.ts";
import type { Service } from "./service.ts";

export type ResponseWriterOf = (reply: FastifyReply) => ResponseWriter;

/** Starts to serve a request that has been read, until its client leaves. Throws an `overloaded` Fault. */
export function startServing(
  service: Service,
  endpoint: Endpoint,
  incoming: Omit<ClientRequest, "signal">,
  reply: FastifyReply,
  responseWriterOf: ResponseWriterOf,
): void {
  // Others may have begun while this one was uploading.
  service.checkCapacity();
  const signal = whenClientLeaves(reply.raw);
  service.track(serveEndpoint(service.engine, endpoint, { signal, ...incoming }, responseWriterOf(reply)));
}

function whenClientLeaves(response: ServerResponse): AbortSignal {
  const leaving = new AbortController();
  const leave = () => response.writableEnded || leaving.abort(clientLeft());
  if (response.on("close", leave).destroyed) leave();
  return leaving.signal;
}

/** Routes `/v1`. A request is admitted or refused before its body is read. */
export function clientApi(
  app: FastifyInstance,
  service: Service,
  onLoopback: boolean,
  responseWriterOf: ResponseWriterOf,
): void {
  const inFlight = new BytesInFlight(() => service.engine.config.limits.in_flight_mb);
  app.decorateRequest("caller", null).decorateRequest("hold", null);
  for (const endpoint of [...ENDPOINTS, ...RUN_ENDPOINTS, ...APPROVAL_ENDPOINTS]) {
    app.route<{ Params: { param?: string }; Body?: Buffer }>({
      method: endpoint.method,
      url: endpoint.path,
      async onRequest(request) {
        const caller = await callerOf(request.headers, service.engine.keys, onLoopback).catch(hideStoreFailure);
        checkRole(caller, endpoint);
        request.setDecorator("caller", caller);
        service.checkCapacity();
        if (endpoint.rated) await service.engine.rates.count(caller);
      },
      preParsing(request, reply, _payload, done) {
        const hold = inFlight.holderFor(reply.raw);
        request.setDecorator("hold", hold);
        done(null, countedBody(request, hold));
      },
      handler(request, reply) {
        const { id, headers, body, query, params } = request;
        const caller = request.getDecorator<Caller>("caller");
        const hold = request.getDecorator<ClientRequest["hold"]>("hold");
        startServing(
          service,
          endpoint,
          { id, caller, headers, body, hold, query, param: params.param },
          reply,
          responseWriterOf,
        );
      },
    });
  }
}
