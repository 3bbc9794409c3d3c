import { Readable } from "node:stream";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import * as z from "zod";
import { readBody } from "../../api/exchange.ts";
import { check } from "../../core/check.ts";
import type { Engine } from "../../engine/engine.ts";
import { reportAllTurns, reportTurn, reportTurns, reportUsage } from "../../engine/reports.ts";
import { type KeySettings, modelListWarnings } from "../../keys/settings.ts";
import { bearerIn, hideStoreFailure } from "../access.ts";
import { checkSession, isSession } from "../console/sessions.ts";
import type { Service } from "../service.ts";
import type { Metrics } from "../telemetry/metrics.ts";
import type { AdminRoute } from "./admin-route.ts";
import { adminRuns } from "./admin-runs.ts";
import { checkAdmin } from "./admin-token.ts";

const MEDIA_TYPES = { csv: "text/csv; charset=utf-8", jsonl: "application/jsonl; charset=utf-8" };

/** The other parameters filter the turns. */
const exportQuery = z.looseObject({
  format: z.enum(["csv", "jsonl"]).default("jsonl"),
  limit: z.coerce.number().int().min(1).optional(),
});

/** A hook that admits the admin token, or a session of the console. */
export const adminOnly = (service: Service, token: string) => async (request: FastifyRequest, reply: FastifyReply) => {
  reply.header("cache-control", "no-store").header("x-request-id", request.id);
  const bearer = bearerIn(request.headers) ?? "";
  if (isSession(bearer) && bearer !== token)
    await checkSession(service.engine.store, token, bearer).catch(hideStoreFailure);
  else checkAdmin(request.headers, token);
};

function withWarnings(key: KeySettings, { routes, catalog }: Engine) {
  const warnings = modelListWarnings(key, { routes: [...routes.keys()], providers: [...catalog.providers.keys()] });
  return warnings.length ? { ...key, warnings } : key;
}

/** The admin API, as a plugin. */
export const adminApi = (service: Service, token: string, metrics: Metrics) => async (admin: FastifyInstance) => {
  admin.addHook("onRequest", adminOnly(service, token));
  admin.get("/metrics", async (_request, reply) => reply.type(metrics.contentType).send(await metrics.render()));

  admin.get("/admin/turns", async ({ query }) => ({ data: await reportTurns(service.engine, query) }));
  admin.get("/admin/turns/export", async ({ query }, reply) => {
    const { format, limit, ...filter } = check(exportQuery, query);
    const { exportTurns } = await import("../../ledger/turns/export.ts");
    const file = Readable.from(exportTurns(await reportAllTurns(service.engine, filter, limit), format));
    reply.type(MEDIA_TYPES[format]).header("content-disposition", `attachment; filename=turns.${format}`);
    return reply.send(file);
  });
  admin.get<AdminRoute>("/admin/turns/:id", ({ params }) => reportTurn(service.engine, params.id));
  admin.get("/admin/usage", ({ query }) => reportUsage(service.engine, query));

  admin.get("/admin/keys", async () => ({ data: await service.engine.keys.list() }));
  admin.post<AdminRoute>("/admin/keys", async (request) =>
    withWarnings(await service.engine.keys.create(readBody(request)), service.engine),
  );
  admin.patch<AdminRoute>("/admin/keys/:id", async (request) =>
    withWarnings(await service.engine.keys.update(request.params.id, readBody(request)), service.engine),
  );
  admin.delete<AdminRoute>("/admin/keys/:id", ({ params }) => service.engine.keys.revoke(params.id));

  admin.post("/admin/reload", () => service.reload().then(() => ({ reloaded: true })));

  admin.register(adminRuns(service, token));
};
