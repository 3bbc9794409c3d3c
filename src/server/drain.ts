import type { FastifyInstance } from "fastify";
import type { Service } from "./service.ts";

const SWEEP_MS = 50;
/** Once no request is being served, how long a client has to finish sending one or reading its answer. */
const GRACE_MS = 5000;

/** Stops listening, and resolves when every request has been served and every connection closed. */
export async function drain(app: FastifyInstance, service: Service): Promise<void> {
  let busyAt = Date.now();
  const sweeper = setInterval(() => {
    if (service.load) busyAt = Date.now();
    // Node doesn't count a connection that sends nothing as idle, nor time it out once closed. So all get cut.
    if (Date.now() - busyAt < GRACE_MS) app.server.closeIdleConnections();
    else app.server.closeAllConnections();
  }, SWEEP_MS);
  await Promise.all([app.close(), service.drain()]).finally(() => clearInterval(sweeper));
  // A request that was still uploading has begun since.
  await service.drain();
}
