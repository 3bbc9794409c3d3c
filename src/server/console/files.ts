import { fileURLToPath } from "node:url";
import files from "@fastify/static";
import type { FastifyInstance } from "fastify";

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
  await app.register(files, {
    root: `${BUILT}assets`,
    prefix: "/assets/",
    wildcard: false,
    immutable: true,
    maxAge: "1y",
  });
  app.get("/", (_request, reply) => reply.sendFile("index.html", BUILT, { immutable: false, maxAge: 0 }));
}
