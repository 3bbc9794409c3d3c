import type { FastifyInstance, FastifyReply } from "fastify";
import { ENDPOINTS, type Endpoint, serve } from "../engine/endpoints.ts";
import { clientLeft, type Incoming, type Outlet } from "../engine/exchange.ts";
import { RUN_ENDPOINTS } from "../engine/run-endpoints.ts";
import type { Caller } from "../keys/caller.ts";
import { callerOf, refuseStranger } from "./access.ts";
import type { Service } from "./service.ts";

export type OutletOf = (reply: FastifyReply) => Outlet;

/** Starts to serve a request that has been read, until its client leaves. Throws an `overloaded` Fault. */
export function begin(
  service: Service,
  endpoint: Endpoint,
  incoming: Omit<Incoming, "signal">,
  reply: FastifyReply,
  outletOf: OutletOf,
): void {
  // Others may have begun while this one was uploading.
  service.checkRoom();
  const leaving = new AbortController();
  const leave = () => reply.raw.writableEnded || leaving.abort(clientLeft());
  if (reply.raw.on("close", leave).destroyed) leave();
  service.track(serve(service.engine, endpoint, { signal: leaving.signal, ...incoming }, outletOf(reply)));
}

/** Routes `/v1`. A request is admitted or refused before its body is read. */
export function clientApi(app: FastifyInstance, service: Service, onLoopback: boolean, outletOf: OutletOf): void {
  app.decorateRequest("caller", null);
  for (const endpoint of [...ENDPOINTS, ...RUN_ENDPOINTS]) {
    app.route<{ Params: { param?: string }; Body?: Buffer }>({
      method: endpoint.method,
      url: endpoint.path,
      async onRequest(request) {
        const caller = await callerOf(request.headers, service.engine.keys, onLoopback).catch(refuseStranger);
        request.setDecorator("caller", caller);
        service.checkRoom();
        if (endpoint.rated) await service.engine.rates.count(caller);
      },
      handler(request, reply) {
        const { id, headers, body, query, params } = request;
        const caller = request.getDecorator<Caller>("caller");
        begin(service, endpoint, { id, caller, headers, body, query, param: params.param }, reply, outletOf);
      },
    });
  }
}
