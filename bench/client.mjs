import { createParser } from "eventsource-parser";
import { SERIAL_SLOT } from "./conversations.mjs";
import { dialects } from "./dialects/index.mjs";
import { playSession } from "./sessions.mjs";

let lastSerial = 0;

/**
 * Gives a function that takes one turn of a workload through a server, and throws unless every reply is exactly the
 * expected one. It gives the last reply, and its optional argument is called as each reply's first byte arrives. For
 * a workload with an `agent`, it plays a whole session.
 */
export function turnTaker(workload, server) {
  const dialect = dialects[server.translates ? workload.client : workload.upstream];
  const headers = {
    "content-type": "application/json",
    authorization: "Bearer sk-mock",
    ...server.headers?.(),
  };
  const target = { origin: server.origin, path: dialect.path, method: "POST", headers };
  const calls = workload.calls?.(server).map(({ request, expected }) => ({
    bodyFor: numbered(dialect.writeRequest(request)),
    stream: request.stream,
    expected,
  }));

  async function send({ body: sent, headers: own, stream = true, expected }, onFirstByte) {
    const { statusCode, body } = await server.http.request({ ...target, headers: { ...headers, ...own }, body: sent });
    const chunks = [];
    for await (const chunk of body) {
      if (chunks.push(chunk) === 1) onFirstByte?.();
    }
    const raw = Buffer.concat(chunks).toString();
    if (statusCode !== 200) throw new Error(`status ${statusCode}: ${raw.slice(0, 600)}`);
    const reply = stream ? dialect.readStream(eventData(raw)) : dialect.readReply(JSON.parse(raw));
    if (!matches(reply, expected)) throw new Error(`wrong or unfinished reply, ending: ${raw.slice(-900)}`);
    return reply;
  }

  if (workload.agent) return () => playSession(workload.agent, server.translates ? "coder" : "agent", send);
  return async (onFirstByte) => {
    const serial = ++lastSerial;
    try {
      let reply;
      for (const call of calls) reply = await send({ ...call, body: call.bodyFor(serial) }, onFirstByte);
      return reply;
    } catch (cause) {
      throw new Error(`${server.title}: ${cause.message}`, { cause });
    }
  };
}

function matches(reply, { text = "", tool, arguments: json = reply.arguments }) {
  return reply.complete && reply.text === text && reply.tool === tool && reply.arguments === json;
}

/** Serialises once, yet makes each turn a new conversation, so that no gateway gains by having seen it before. */
function numbered(request) {
  const json = Buffer.from(JSON.stringify(request));
  const slot = json.indexOf(SERIAL_SLOT);
  return (serial) => {
    const body = Buffer.from(json);
    body.write(String(serial).padStart(SERIAL_SLOT.length, "0"), slot);
    return body;
  };
}

function eventData(raw) {
  const events = [];
  createParser({ onEvent: ({ data }) => events.push(data) }).feed(raw);
  return events;
}
