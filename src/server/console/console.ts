import type { FastifyInstance } from "fastify";
import * as z from "zod";
import { ENDPOINTS, type Endpoint } from "../../api/endpoints.ts";
import { readBody } from "../../api/exchange.ts";
import { check } from "../../core/check.ts";
import { OPERATOR } from "../../keys/caller.ts";
import { bearerIn } from "../access.ts";
import { adminOnly } from "../admin/admin-api.ts";
import type { AdminRoute } from "../admin/admin-route.ts";
import { checkAdmin } from "../admin/admin-token.ts";
import { type ResponseWriterOf, startServing } from "../client-api.ts";
import type { Service } from "../service.ts";
import { consoleFiles } from "./files.ts";
import { closeSession, openSession } from "./sessions.ts";
import { checkCode } from "./sign-in-link.ts";
import { setupOf } from "./views.ts";

const CHAT = ENDPOINTS.find(({ path }) => path === "/v1/chat/completions") as Endpoint;
const signInSchema = z.strictObject({ code: z.string().optional(), remember: z.boolean().optional() });

/** The web console: its files, its sign-in, and the part of the admin API that exists for it. */
export const webConsole =
  (service: Service, token: string, responseWriterOf: ResponseWriterOf) => async (app: FastifyInstance) => {
    app.register(consoleFiles);
    app.post<AdminRoute>("/console/sign-in", { bodyLimit: 1024 }, async (request, reply) => {
      const { code, remember } = check(signInSchema, readBody(request));
      if (code === undefined) checkAdmin(request.headers, token);
      const link = code === undefined ? undefined : checkCode(code, token);
      const session = await openSession(service.engine.store, token, { link, remember });
      return reply.header("cache-control", "no-store").header("x-request-id", request.id).send({ session });
    });
    app.register(consoleApi(service, token, responseWriterOf));
  };

const consoleApi =
  (service: Service, token: string, responseWriterOf: ResponseWriterOf) => async (admin: FastifyInstance) => {
    admin.addHook("onRequest", adminOnly(service, token));
    admin.post("/console/sign-out", async ({ headers }, reply) => {
      await closeSession(service.engine.store, token, bearerIn(headers) ?? "");
      return reply.code(204).send();
    });
    admin.get("/admin/setup", async () => setupOf(service.engine));
    admin.post<AdminRoute>("/admin/playground", ({ id, headers: { authorization: _, ...headers }, body }, reply) => {
      startServing(service, CHAT, { id, caller: OPERATOR, headers, body }, reply, responseWriterOf);
    });
  };
