import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { estimatePrompt } from "../core/estimate.ts";
import type { Reply } from "../core/events.ts";
import { parseExact, stringifyExact } from "../core/exact-json.ts";
import { Fault, messageOf } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import type { JsonObject } from "../core/json.ts";
import type { DialectName } from "../core/wire.ts";
import type { StreamWriter } from "../dialects/dialect.ts";
import { asReply, eventsInPieces, renderReply, type Scripted } from "./reply.ts";
import { rejectionsOf } from "./rules.ts";
import { describeRequest, type Seen } from "./seen.ts";
import { dialectServedAt } from "./served.ts";

export type Script = (seen: Seen) => Scripted | Promise<Scripted>;

export type ScriptedProvider = {
  readonly url: string;
  /** The script for each model name. Change it at any time. */
  readonly models: Record<string, Script>;
  /** What was accepted, oldest first. */
  readonly requests: Seen[];
  /** Why requests were rejected, and what scripts threw. A test should expect none. */
  readonly rejections: string[];
  /** An entry for `providers`. Entries with different names don't accept each other's thinking. */
  config(dialect: DialectName, name?: string): { dialect: DialectName; base_url: string };
  requestsTo(model: string): Seen[];
  close(): Promise<void>;
};

/** A provider on loopback that speaks every dialect, answers from scripts, and rejects what real ones reject. */
export async function startScriptedProvider(models: Record<string, Script> = {}): Promise<ScriptedProvider> {
  const requests: Seen[] = [];
  const rejections: string[] = [];

  async function answer(incoming: IncomingMessage, response: ServerResponse) {
    const { url: path = "", headers } = incoming;
    const [dialect, issuer = ""] = [dialectServedAt(path, headers), path.split("/")[1]];
    const finished = once(response, "close").then(() => response.writableFinished);
    const send = (status: number, json: unknown, extra?: object) =>
      void response.writeHead(status, { "content-type": "application/json", ...extra }).end(stringifyExact(json));
    const fail = (status: number, message: string, extra: object = { "retry-after": "0" }) =>
      send(status, dialect.writeFault(new Fault("upstream_error", message, { status })), extra);
    const raw = await readText(incoming).catch(() => undefined);
    if (raw === undefined) return;
    try {
      const body = parseExact(raw) as JsonObject;
      const request = dialect.readRequest(body, headers, path);
      if (path.endsWith("/count_tokens")) return send(200, { input_tokens: estimatePrompt(request) });
      const [problem] = rejectionsOf(request, dialect.name, issuer);
      if (problem) throw new Error(problem);
      const seen = { ...describeRequest(request, raw), dialect: dialect.name, path, headers, body, finished };
      requests.push(seen);
      const script = Object.hasOwn(models, seen.model) ? models[seen.model] : undefined;
      const scripted = asReply((await script?.(seen)) ?? { status: 404, message: `model not found: ${seen.model}` });
      if (scripted.wait)
        await (typeof scripted.wait === "number" ? sleep(scripted.wait, undefined, { ref: false }) : scripted.wait);
      if (scripted.json !== undefined) return send(scripted.status ?? 200, scripted.json, scripted.headers);
      if (scripted.status) return fail(scripted.status, scripted.message ?? "scripted failure", scripted.headers);
      const reply = renderReply(scripted, dialect.name, issuer, estimatePrompt(request));
      const context = { id: newId("turn"), request, at: Date.now() };
      if (!request.stream && !scripted.chunks) {
        return scripted.cutAfter === undefined
          ? send(200, dialect.writeReply(reply, context), scripted.headers)
          : void response.destroy();
      }
      response.writeHead(200, { "content-type": "text/event-stream", ...scripted.headers });
      // The pipeline fails when the caller leaves or the script cuts it, and neither is a rejection.
      await pipeline(
        scripted.chunks ?? chunksOf(reply, dialect.writeStream(context), scripted.cutAfter),
        response,
      ).catch(() => {});
    } catch (error) {
      rejections.push(`${dialect.name}: ${messageOf(error)}`);
      fail(400, messageOf(error));
    }
  }

  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    models,
    requests,
    rejections,
    config: (dialect, name = dialect) => ({ dialect, base_url: `${url}/${encodeURIComponent(name)}/v1` }),
    requestsTo: (model) => requests.filter((seen) => seen.model === model),
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/** Long enough for what was written to be read before the connection breaks. */
const CUT_DELAY_MS = 30;

async function* chunksOf(reply: Reply, writer: StreamWriter, cutAfter = Infinity): AsyncGenerator<string> {
  let pieces = 0;
  for (const event of eventsInPieces(reply)) {
    if (pieces === cutAfter && event.type !== "start") break;
    yield writer.write(event);
    if (event.type === "delta") pieces += 1;
  }
  if (cutAfter === Infinity) return yield writer.end(reply);
  await sleep(CUT_DELAY_MS);
  throw new Error("cut");
}
