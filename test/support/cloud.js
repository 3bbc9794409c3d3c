import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setImmediate as tick } from "node:timers/promises";
import { EventStreamCodec } from "@smithy/eventstream-codec";
import { onTestFinished } from "vitest";

export const GOOGLE_TOKEN = "test-google-access-token";
export const GREETING = "Grüße aus der Wolke.";

const MESSAGE = { id: "msg_1", type: "message", role: "assistant", model: "claude", stop_sequence: null };
const usage = { input_tokens: 12, output_tokens: 5 };
const EVENTS = [
  { type: "message_start", message: { ...MESSAGE, content: [], stop_reason: null, usage } },
  { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
  { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: GREETING } },
  { type: "content_block_stop", index: 0 },
  { type: "message_delta", delta: { stop_reason: "end_turn", stop_sequence: null }, usage },
  { type: "message_stop" },
];

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (string) => Buffer.from(string),
);

function frame(fields, payload) {
  const headers = Object.entries(fields).map(([name, value]) => [name, { type: "string", value }]);
  return Buffer.from(
    codec.encode({ headers: Object.fromEntries(headers), body: Buffer.from(JSON.stringify(payload)) }),
  );
}

export const eventFrame = (event) =>
  frame(
    { ":message-type": "event", ":event-type": "chunk", ":content-type": "application/json" },
    { bytes: Buffer.from(JSON.stringify(event)).toString("base64") },
  );

export const FRAMES = EVENTS.map(eventFrame);

export const exceptionFrame = (type, message) =>
  frame({ ":message-type": "exception", ":exception-type": type }, { message });

/** Stands in for Bedrock, Vertex and Google's token service. Set `frames` or `refuse` to change what it answers. */
export async function startCloud() {
  const cloud = { requests: [], frames: FRAMES, refuse: undefined };
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const raw = await text(request);
    const open = (type, status = 200) => response.writeHead(status, { "content-type": type });
    const send = (json, status) => open("application/json", status).end(JSON.stringify(json));
    if (url === "/token") return send({ access_token: GOOGLE_TOKEN, token_type: "Bearer", expires_in: 3600 });
    cloud.requests.push({ url, headers, raw, body: JSON.parse(raw) });
    if (cloud.refuse) return send({ message: cloud.refuse(headers) }, 403);
    if (url.endsWith("/count-tokens")) return send({ inputTokens: 77 });
    if (url.endsWith("/count-tokens:rawPredict")) return send({ input_tokens: 77 });
    if (url.endsWith(":streamRawPredict")) {
      const events = EVENTS.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
      return open("text/event-stream").end(events.join(""));
    }
    if (!url.endsWith("-stream")) {
      return send({ ...MESSAGE, content: [{ type: "text", text: GREETING }], stop_reason: "end_turn", usage });
    }
    open("application/vnd.amazon.eventstream");
    const bytes = Buffer.concat(cloud.frames);
    // Pieces that end anywhere in a frame, its length included.
    for (let at = 0, size = 2; at < bytes.length; at += size, size *= 2) {
      response.write(bytes.subarray(at, at + size));
      await tick();
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(cloud, { url: `http://127.0.0.1:${server.address().port}` });
}

/** Checks a SigV4 signature as AWS would, from the request as it arrived. Gives its key id and scope if it holds. */
export function verifySignature({ url, headers, raw }, secret) {
  const [, id, scope, signed, signature] = headers.authorization.match(
    /Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/,
  );
  const hash = (string) => createHash("sha256").update(string).digest("hex");
  const hmac = (key, string) => createHmac("sha256", key).update(string).digest();
  const path = url.split("/").map(encodeURIComponent).join("/");
  const lines = signed.split(";").map((name) => `${name}:${headers[name]}`);
  const canonical = ["POST", path, "", ...lines, "", signed, hash(raw)].join("\n");
  const key = scope.split("/").reduce(hmac, `AWS4${secret}`);
  const expected = hmac(key, ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical)].join("\n"));
  return expected.toString("hex") === signature && `${id} ${scope.replace(/^\d+\//, "")}`;
}
