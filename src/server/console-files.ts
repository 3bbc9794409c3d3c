import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import type { FastifyInstance, FastifyReply } from "fastify";
import { Fault } from "../core/fault.ts";

const BUILT = new URL("../../dist/console/", import.meta.url);
const FILE_NAME = /^[\w-]+\.\w+$/;

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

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

async function send(reply: FastifyReply, path: string, caching: string) {
  const type = TYPES[extname(path)];
  const body = type && (await readFile(new URL(path, BUILT)).catch(() => undefined));
  if (!body) throw new Fault("not_found", "The console has no such file. In a checkout, build it with: npm run build");
  return reply
    .headers({ ...HEADERS, "content-type": type, "cache-control": caching, "x-request-id": reply.request.id })
    .send(body);
}

/** The built console: one page, and one flat folder of assets whose names change with their content. */
export function consoleFiles(app: FastifyInstance): void {
  app.get("/", (_request, reply) => send(reply, "index.html", "no-cache"));
  app.get<{ Params: { name: string } }>("/assets/:name", ({ params: { name } }, reply) =>
    FILE_NAME.test(name) ? send(reply, `assets/${name}`, "max-age=31536000, immutable") : reply.callNotFound(),
  );
}
