import type { FastifyInstance } from "fastify";
import { check } from "../core/check.ts";
import type { Engine } from "../engine/engine.ts";
import { readBody } from "../engine/exchange.ts";
import { summarise, summaryQuery } from "../ledger/summary.ts";
import { turnFilter } from "../ledger/turns.ts";
import { checkAdmin } from "./admin-token.ts";

type WithId = { Params: { id: string }; Body?: Buffer };

/** The admin API, as a plugin whose every route needs the admin token. */
export const adminApi = (engine: Engine, token: string) => async (admin: FastifyInstance) => {
  admin.addHook("onRequest", async (request, reply) => {
    reply.header("cache-control", "no-store").header("x-request-id", request.id);
    checkAdmin(request.headers.authorization, token);
  });
  admin.get("/admin/turns", async ({ query }) => ({ data: await engine.turns.list(check(turnFilter, query)) }));
  admin.get<WithId>("/admin/turns/:id", ({ params }) => engine.turns.get(params.id));
  admin.get("/admin/usage", ({ query }) => summarise(engine.store, check(summaryQuery, query)));
  admin.get("/admin/runs", async ({ query }) => ({ data: await engine.runs.list(query) }));
  admin.get<WithId>("/admin/runs/:id", ({ params }) => engine.runs.get(params.id));
  admin.post<WithId>("/admin/runs/:id/cancel", ({ params }) => engine.runs.cancel(params.id));
  admin.post<WithId>("/admin/approvals/:id", (request) => engine.runs.decide(request.params.id, readBody(request)));
};
