import { fileURLToPath } from "node:url";
import type { SendOptions } from "@fastify/send";
import type { FastifyInstance, FastifyReply } from "fastify";

const BUILT = fileURLToPath(new URL("../../../dist/console/", import.meta.url));

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

/** The built console, as a plugin: one page, and assets whose names change with their content. */
export async function consoleFiles(app: FastifyInstance): Promise<void> {
  app.addHook("onRequest", async (request, reply) => void reply.headers({ ...HEADERS, "x-request-id": request.id }));
  app.get("/", (_request, reply) => sendFile(reply, "index.html", { root: BUILT, maxAge: 0 }));
  app.get<{ Params: { name: string } }>("/assets/:name", ({ params }, reply) =>
    sendFile(reply, encodeURIComponent(params.name), { root: `${BUILT}assets`, immutable: true, maxAge: "1y" }),
  );
}

async function sendFile(reply: FastifyReply, path: string, options: SendOptions): Promise<void> {
  const { send } = await import("@fastify/send");
  const { type, statusCode, headers, stream } = await send(reply.request.raw, path, options);
  return type === "file" ? reply.code(statusCode).headers(headers).send(stream) : reply.callNotFound();
}
