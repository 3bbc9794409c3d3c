import * as z from "zod";
import { check } from "../core/check.ts";
import { typedEvent } from "../dialects/sse.ts";
import type { Engine } from "../engine/engine.ts";
import { allows, forbidden } from "../engine/turn/admission.ts";
import type { Caller } from "../keys/caller.ts";
import type { Actor } from "../runs/actor.ts";
import { plannerOf, reviewerOf } from "../runs/agent.ts";
import { type Endpoint, jsonHandler } from "./endpoints.ts";
import { type ClientRequest, type ResponseWriter, readBody, STREAM_HEADERS, sendJson } from "./exchange.ts";

/** The rest of the body is checked as the run starts. */
export const bodyWithAgent = z.looseObject({ agent: z.string() });

/** A key sees only its own runs. */
const scopeOf = ({ owner }: Caller) => ({ owner });

/** Without a key, the gateway is open and the caller has no name. */
export const actorOf = ({ owner, name }: Caller): Actor =>
  owner ? { via: "key", account: name, key: owner } : { via: "api" };

/** The runs API. Only a server has it, since only a server keeps workers going. */
export const RUN_ENDPOINTS: readonly Endpoint[] = [
  { method: "POST", path: "/v1/runs", rated: true, handle: startRun },
  {
    method: "GET",
    path: "/v1/runs",
    handle: jsonHandler(async ({ runs }, { caller, query }) => ({ data: await runs.list(query, scopeOf(caller)) })),
  },
  {
    method: "GET",
    path: "/v1/runs/:param",
    handle: jsonHandler(({ runs }, { caller, param = "" }) => runs.get(param, scopeOf(caller))),
  },
  { method: "GET", path: "/v1/runs/:param/events", handle: streamRun },
  {
    method: "POST",
    path: "/v1/runs/:param/cancel",
    handle: jsonHandler(({ runs }, { caller, param = "" }) => runs.cancel(param, actorOf(caller), scopeOf(caller))),
  },
  {
    method: "POST",
    path: "/v1/runs/:param/input",
    handle: jsonHandler(({ runs }, { caller, param = "", ...sent }) =>
      runs.answer(param, readBody(sent), actorOf(caller), scopeOf(caller)),
    ),
  },
  {
    method: "POST",
    path: "/v1/runs/:param/results",
    handle: jsonHandler(({ runs }, { caller, param = "", ...sent }) =>
      runs.takeResult(param, readBody(sent), scopeOf(caller)),
    ),
  },
  {
    method: "POST",
    path: "/v1/runs/:param/resume",
    handle: jsonHandler(({ runs }, { caller, param = "" }) => runs.resume(param, scopeOf(caller))),
  },
];

async function startRun(engine: Engine, incoming: ClientRequest, responseWriter: ResponseWriter): Promise<void> {
  const { runs } = engine;
  const { caller, id } = incoming;
  const { agent: name, ...request } = check(bodyWithAgent, readBody(incoming));
  const agent = runs.agent(name);
  const barred = [agent.model, plannerOf(agent), reviewerOf(agent)].find((model) => !allows(engine, caller, model));
  if (barred) throw forbidden(engine, caller, barred);
  await engine.reservations.check(caller);
  sendJson(responseWriter, id, await runs.start(agent, request, caller.owner), 202);
}

/** The journal as server-sent events. A client that reconnects with `Last-Event-ID` gets only what it missed. */
async function streamRun(
  engine: Engine,
  { id, caller, param = "", headers, signal }: ClientRequest,
  responseWriter: ResponseWriter,
): Promise<void> {
  await engine.runs.get(param, scopeOf(caller));
  const after = check(z.coerce.number().int().nonnegative().default(0), headers["last-event-id"], "Last-Event-ID");
  responseWriter.open({ ...STREAM_HEADERS, "x-request-id": id });
  let wroteAt = 0;
  try {
    for await (const entries of engine.runs.follow(param, after, signal)) {
      if (!entries.length && Date.now() - wroteAt < engine.config.timeouts.heartbeat_s * 1000) continue;
      wroteAt = Date.now();
      await responseWriter.write(
        entries.map((entry) => `id: ${entry.seq}\n${typedEvent(entry)}`).join("") || ": keepalive\n\n",
      );
    }
    responseWriter.end("");
  } catch (error) {
    engine.report(error);
    responseWriter.end(typedEvent({ type: "error", message: "The journal could not be read. Reconnect to go on." }));
  }
}
