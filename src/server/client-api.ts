import type { FastifyInstance, FastifyReply } from "fastify";
import { Fault } from "../core/fault.ts";
import { ENDPOINTS, serve } from "../engine/endpoints.ts";
import { clientLeft, type Outlet } from "../engine/exchange.ts";
import { RUN_ENDPOINTS } from "../engine/run-endpoints.ts";
import { countRequest } from "../keys/allowances.ts";
import type { Caller } from "../keys/caller.ts";
import { callerOf } from "./access.ts";
import type { Service } from "./service.ts";

/** Routes `/v1`. A request is admitted or refused before its body is read. */
export function clientApi(
  app: FastifyInstance,
  service: Service,
  onLoopback: boolean,
  outletOf: (reply: FastifyReply) => Outlet,
): void {
  app.decorateRequest("caller", null);
  for (const endpoint of [...ENDPOINTS, ...RUN_ENDPOINTS]) {
    app.route<{ Params: { param?: string }; Body?: Buffer }>({
      method: endpoint.method,
      url: endpoint.path,
      async onRequest(request) {
        const { keys, store, config } = service.engine;
        const caller = await callerOf(request.headers, keys, onLoopback);
        request.setDecorator("caller", caller);
        if (service.load >= config.limits.concurrent_turns) {
          const message = `The gateway is serving its limit of ${config.limits.concurrent_turns} requests at once (limits.concurrent_turns).`;
          throw new Fault("overloaded", message, { status: 503, retryAfterMs: 1000 });
        }
        if (endpoint.rated) await countRequest(store, caller);
      },
      handler(request, reply) {
        const { id, headers, body, query, params } = request;
        const leaving = new AbortController();
        const leave = () => reply.raw.writableEnded || leaving.abort(clientLeft());
        if (reply.raw.on("close", leave).destroyed) leave();
        const caller = request.getDecorator<Caller>("caller");
        const incoming = { id, caller, headers, body, query, param: params.param, signal: leaving.signal };
        service.track(serve(service.engine, endpoint, incoming, outletOf(reply)));
      },
    });
  }
}
