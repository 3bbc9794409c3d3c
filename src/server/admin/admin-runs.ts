import type { FastifyInstance, FastifyRequest } from "fastify";
import { readBody } from "../../api/exchange.ts";
import { bodyWithAgent } from "../../api/run-endpoints.ts";
import { check } from "../../core/check.ts";
import type { Actor } from "../../runs/actor.ts";
import { bearerIn } from "../access.ts";
import { journalOf } from "../console/views.ts";
import type { Service } from "../service.ts";
import type { AdminRoute } from "./admin-route.ts";

/** Every key's runs and approvals, as a plugin inside the admin API, which has checked the caller. */
export const adminRuns = (service: Service, token: string) => async (admin: FastifyInstance) => {
  // A reload replaces the engine.
  const runs = () => service.engine.runs;
  const actorOf = ({ headers }: FastifyRequest): Actor => ({
    via: bearerIn(headers) === token ? "admin_token" : "console",
  });

  admin.get("/admin/runs", async ({ query }) => ({ data: await runs().list(query) }));
  admin.post<AdminRoute>("/admin/runs", async (request, reply) => {
    const { agent, ...rest } = check(bodyWithAgent, readBody(request));
    return reply.code(202).send(await runs().start(runs().agent(agent), rest));
  });
  admin.get<AdminRoute>("/admin/runs/:id", ({ params }) => runs().get(params.id));
  admin.get<AdminRoute>("/admin/runs/:id/journal", ({ params }) => journalOf(service.engine, params.id));
  admin.post<AdminRoute>("/admin/runs/:id/input", (request) =>
    runs().answer(request.params.id, readBody(request), actorOf(request)),
  );
  admin.post<AdminRoute>("/admin/runs/:id/results", (request) =>
    runs().takeResult(request.params.id, readBody(request)),
  );
  admin.post<AdminRoute>("/admin/runs/:id/resume", ({ params }) => runs().resume(params.id));
  admin.post<AdminRoute>("/admin/runs/:id/cancel", (request) => runs().cancel(request.params.id, actorOf(request)));

  admin.get<AdminRoute>("/admin/approvals/:id", ({ params }) => runs().approval(params.id));
  admin.post<AdminRoute>("/admin/approvals/:id", (request) =>
    runs().decide(request.params.id, readBody(request), actorOf(request)),
  );
};
