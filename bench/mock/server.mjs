// The upstream. Usage: node server.mjs PORT

import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { gemini } from "../dialects/gemini.mjs";
import { dialects } from "../dialects/index.mjs";
import { models } from "./models.mjs";

const held = [];

const deliveries = {
  whole: (response, events) => response.end(events.join("")),

  async paced(response, events) {
    for (const event of events) {
      response.write(event);
      await sleep(2);
    }
    response.end();
  },

  /** Stops after the first delta, until a request to /release. */
  held(response, events) {
    response.write(events.slice(0, 3).join(""));
    held.push(() => response.end(events.slice(3).join("")));
  },
};

async function serve(request, response) {
  if (request.url === "/healthz") return response.end();
  if (request.url === "/release") {
    for (const finish of held.splice(0)) finish();
    return response.end();
  }

  const inPath = gemini.modelIn(request.url);
  const dialect = inPath ? gemini : Object.values(dialects).find(({ path }) => path === request.url);
  if (!dialect) throw new Error(`The mock does not serve ${request.url}.`);
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  await once(request, "end");
  const body = Buffer.concat(chunks).toString();
  const { model = inPath, stream = inPath !== undefined } = JSON.parse(body);
  if (!Object.hasOwn(models, model)) throw new Error(`The mock has no model ${model}.`);

  const { reply, delivery = "whole" } = models[model](body);
  const inputTokens = Math.ceil(body.length / 4);
  response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
  if (stream) return deliveries[delivery](response, dialect.writeStream(model, reply, inputTokens));
  return response.end(JSON.stringify(dialect.writeReply(model, reply, inputTokens)));
}

// The keep-alive outlasts the other subjects' samples, so that no gateway pays to reconnect.
createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  serve(request, response).catch(({ message }) => {
    response.writeHead(400, { "content-type": "application/json" });
    response.end(JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } }));
  });
}).listen(Number(process.argv[2]), "127.0.0.1");
