import type { FastifyInstance, FastifyReply } from "fastify";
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
        const caller = await callerOf(request.headers, service.engine.keys, onLoopback);
        request.setDecorator("caller", caller);
        service.checkRoom();
        if (endpoint.rated) await countRequest(service.engine.store, caller);
      },
      handler(request, reply) {
        // Others may have begun while this one was uploading.
        service.checkRoom();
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
