import { startGateway } from "./gateway.js";
import { bodyFor, eventsIn, PATHS } from "./scripts.js";

export const SCHEMA = {
  type: "object",
  properties: { path: { type: "string" } },
  required: ["path"],
  additionalProperties: false,
};

export const toolFor = (api, name, schema = SCHEMA, fields) =>
  ({
    messages: { name, input_schema: schema, ...fields },
    chat: { type: "function", function: { name, parameters: schema, ...fields } },
    responses: { type: "function", name, parameters: schema, ...fields },
  })[api];

export const forcing = (api, name) =>
  ({
    messages: { type: "tool", name },
    chat: { type: "function", function: { name } },
    responses: { type: "function", name },
  })[api];

/** The text of a stream of these events. */
export const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`);

/**
 * Sends one request through a fresh gateway. `to` is `provider/model`, and `reply` is what that model answers, or its
 * script. Gives what went upstream last (`sent`, `seen`) and what came back (`body`, or `events` for a stream).
 */
export async function relay(api, to, fields, { reply = "Fine.", headers, ...options } = {}) {
  const script = typeof reply === "function" ? reply : () => reply;
  const { send, upstream } = await startGateway({ models: { [to.split("/")[1]]: script }, ...options });
  const response = await send(PATHS[api], bodyFor(api, { model: to, ...fields }), { headers });
  const text = await response.text();
  const streamed = response.headers.get("content-type").includes("event-stream");
  const seen = upstream.requests.at(-1);
  return {
    status: response.status,
    dropped: response.headers.get("x-conferee-dropped")?.split(", ").sort() ?? [],
    body: streamed ? undefined : JSON.parse(text),
    events: eventsIn(text),
    seen,
    sent: seen?.body,
    requests: upstream.requests,
  };
}
