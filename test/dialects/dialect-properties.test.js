import { setImmediate as tick } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import fc from "fast-check";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { collect, eventsOf, streamedText } from "../../src/core/events.ts";
import { Fault } from "../../src/core/fault.ts";
import { clientDialects, upstreamDialects } from "../../src/dialects/index.ts";
import { PartStream } from "../../src/dialects/part-stream.ts";
import { unframeSse } from "../../src/dialects/sse.ts";
import { builtInProfile } from "../../src/models/profiles.ts";
import { prepareRequest } from "../../src/providers/prepare/prepare-request.ts";
import { retryDelay } from "../../src/providers/retry/backoff.ts";
import { overHttp } from "../../src/providers/transport/http.ts";
import { plainTransport } from "../../src/providers/transport/transport.ts";
import { servedGemini } from "../../src/testing/gemini.ts";
import { rejectionsOf } from "../../src/testing/rules.ts";
import { damaged, replies, requests } from "../support/arbitraries.js";
import { eventFrame } from "../support/cloud.js";
import { sse } from "../support/relay.js";
import { DIALECTS, eventsIn, UPSTREAMS } from "../support/scripts.js";

const dialects = Object.fromEntries(
  clientDialects.map((client) => [client.name, { ...client, ...upstreamDialects[client.name] }]),
);

const RUNS = Number(process.env.PROPERTY_RUNS ?? 60);
const holds = (property, share = 1) => fc.assert(property, { seed: 7, numRuns: Math.ceil(RUNS * share) });
const asJson = (value) => JSON.parse(JSON.stringify(value));

function forward(body, api, up, model = "m") {
  const profile = builtInProfile(model);
  const { request } = prepareRequest(dialects[api].readRequest(body, {}), {
    model,
    profile,
    provider: { name: up, dialect: up },
  });
  return asJson(upstreamDialects[up].writeRequest(request, profile).body);
}

const answering = {
  id: "turn_1",
  at: 1000,
  request: { model: "m", wire: { json: { stream_options: { include_usage: true } } } },
};

function streamOf(
  api,
  reply,
  events = [{ ...reply, type: "start" }, ...reply.parts.flatMap(eventsOf).flatMap(inPieces)],
) {
  const writer = dialects[api].writeStream(answering);
  return events.map((event) => writer.write(event)).join("") + writer.end(reply);
}

const inPieces = (event) =>
  event.type === "delta" ? event.text.match(/.{1,3}/gsu).map((text) => ({ type: "delta", text })) : [event];

function read(up, chunks) {
  const stream = new PartStream();
  const reader = upstreamDialects[up].readStream(stream);
  const feed = unframeSse((data) => reader.read(data));
  const events = chunks.flatMap((chunk) => {
    feed(Buffer.from(chunk));
    return stream.take();
  });
  const ending = reader.end();
  events.push(...stream.take());
  const parts = [];
  collect(events, parts);
  return { events, reply: ending && { ...ending, parts } };
}

/** What the official SDK makes of a stream, and the same parts of a plain reply. */
const ASSEMBLED = {
  messages: {
    collect: (options) => new Anthropic(options).messages.stream({ messages: [] }).finalMessage(),
    gist: ({ content, stop_reason, stop_sequence, usage }) => [content, stop_reason, stop_sequence, usage],
  },
  chat: {
    collect: (options) => new OpenAI(options).chat.completions.stream({ messages: [] }).finalChatCompletion(),
    gist: ({ choices: [{ message, finish_reason }], usage }) => [
      [message.content || "", message.refusal || "", finish_reason, usage],
      message.tool_calls?.map((call) => [call.id, call.function.name, call.function.arguments]),
    ],
  },
  responses: {
    collect: (options) => new OpenAI(options).responses.stream({}).finalResponse(),
    gist: ({ output, status, usage }) => [output, status, usage],
  },
};

const unparsed = (value) =>
  JSON.parse(JSON.stringify(value, (field, inner) => (/^parsed/.test(field) ? undefined : inner)));

function typed(error) {
  if (!(error instanceof Fault) || error.code === "internal") throw error;
  return error;
}

function onlyFaults(step) {
  try {
    step();
  } catch (error) {
    typed(error);
  }
}

/** Asks a provider whose connection yields this response. Gives the reply's parts, or the typed fault. */
async function receive(dialect, { statusCode = 200, type, bytes, size = bytes.length }) {
  async function dispatch(_, handler) {
    handler.onResponseStart({}, statusCode, { "content-type": type });
    for (const chunk of chunksOf(bytes, size)) {
      handler.onResponseData(undefined, chunk);
      // Chunks that arrive together are joined.
      await tick();
    }
    handler.onResponseEnd();
  }
  const network = { dispatcher: async () => ({ dispatch }), maxReplyBytes: 1e6 };
  const transport = plainTransport({ baseUrl: "http://unused.invalid", headers: {} });
  const { send } = overHttp({ name: "up", transport, strictness: {}, secrets: [] }, network);
  const request = { model: "m", messages: [], tools: [], stream: true };
  const parts = [];
  const sending = send(
    { request, dialect: upstreamDialects[dialect], profile: {}, signal: new AbortController().signal },
    (events) => collect(events, parts),
  );
  return sending.then(() => parts, typed);
}

const chunksOf = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / (size || 1)) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));

/** These bytes with a few runs of them replaced by others, of any length. */
const garbled = (buffers) =>
  fc
    .tuple(
      buffers,
      fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(8), fc.uint8Array({ maxLength: 8 })), { maxLength: 3 }),
    )
    .map(([bytes, edits]) =>
      edits.reduce((all, [place, length, others]) => {
        const at = place % (all.length + 1);
        return Buffer.concat([all.subarray(0, at), others, all.subarray(at + length)]);
      }, bytes),
    );

const sizes = fc.integer({ min: 1, max: 512 });

const errors = fc.constantFrom(
  { type: "error", error: { type: "rate_limit_error", message: "Slow down." } },
  { error: { type: "insufficient_quota", code: "insufficient_quota", param: null, message: "Pay up." } },
  [{ error: { code: 429, message: "Over quota.", details: [{ retryDelay: "2s" }] } }],
  { object: "error", message: { detail: [{ msg: "Extra inputs are not permitted" }] } },
);

test("a result whose call is in a conversation that the provider holds stays a result", () => {
  const input = [{ type: "function_call_output", call_id: "c1", output: "ok" }];
  const body = { model: "m", conversation: "conv_1", input };
  expect(forward(body, "responses", "responses")).toEqual(body);
});

test("so does a result whose call is in a Messages thread", () => {
  const messages = [{ role: "user", content: [{ type: "tool_result", tool_use_id: "t1", content: "ok" }] }];
  const body = { model: "m", max_tokens: 9, thread: { type: "continue", previous_message_id: "msg_1" }, messages };
  expect(forward(body, "messages", "messages")).toEqual(body);
});

describe.each(DIALECTS)("%s", (name) => {
  const dialect = dialects[name];
  const streams = replies(name).map((body) => streamOf(name, dialect.readReply(body)));

  test("a request passes through its own dialect unchanged", () =>
    holds(fc.property(requests(name), (body) => void expect(forward(body, name, name)).toEqual(body))));

  test("a reply passes through its own dialect unchanged", () =>
    holds(
      fc.property(replies(name), (body) => {
        expect(asJson(dialect.writeReply(dialect.readReply(body), answering))).toEqual(body);
      }),
    ));

  test("splitting a stream at any bytes changes nothing", () =>
    holds(
      fc.property(streams, fc.integer({ min: 1, max: 64 }), (text, size) => {
        expect(read(name, chunksOf(Buffer.from(text), size))).toEqual(read(name, [text]));
      }),
      0.3,
    ));

  test("a stream read to its end says what the plain reply says, and its deltas add up", () =>
    holds(
      fc.property(replies(name), (body) => {
        const plain = dialect.readReply(body);
        const { reply, events } = read(name, [streamOf(name, plain)]);
        const gist = ({ parts, stop, usage }) => [
          parts.map((part) => [part.kind, part.id, streamedText(part)]),
          stop,
          usage,
        ];
        expect(gist(reply)).toEqual(gist(plain));
        expect(events.map((event) => event.text ?? "").join("")).toBe(plain.parts.map(streamedText).join(""));
      }),
    ));

  test.each(DIALECTS)("the %s SDK collects from a stream what the plain reply holds", (api) => {
    const { collect, gist } = ASSEMBLED[api];
    // Only a client that declared a custom tool is sent a call to one, and the Chat SDK can't collect it.
    const usable = replies(name)
      .map(dialect.readReply)
      .filter(({ parts }) => !parts.some((part) => part.form));
    const property = fc.asyncProperty(usable, async (reply) => {
      const fetch = async () =>
        new Response(streamOf(api, reply), { headers: { "content-type": "text/event-stream" } });
      const collected = await collect({ apiKey: "unused", fetch });
      expect(unparsed(gist(collected))).toEqual(asJson(gist(dialects[api].writeReply(reply, answering))));
    });
    return holds(property, 0.2);
  });

  test("a damaged request is sent or refused with a typed fault", () =>
    holds(
      fc.property(
        damaged(requests(name)),
        fc.constantFrom("m", "gemini-3", "claude-haiku-4-5", "qwen"),
        (body, model) => {
          for (const up of UPSTREAMS) onlyFaults(() => forward(body, name, up, model));
        },
      ),
      3,
    ));

  test("a damaged reply is passed on or fails with a typed fault", () =>
    holds(
      fc.property(damaged(replies(name)), (body) => {
        for (const api of DIALECTS) onlyFaults(() => dialects[api].writeReply(dialect.readReply(body), answering));
      }),
      2,
    ));

  test("a damaged stream is passed on as valid events or fails with a typed fault", () =>
    holds(
      fc.property(damaged(streams.map(eventsIn)), (sent) => {
        onlyFaults(() => {
          const { events, reply } = read(name, sse(sent));
          for (const api of DIALECTS) eventsIn(streamOf(api, reply ?? { parts: [], stop: "end" }, events));
        });
      }),
      2,
    ));

  test.each([
    ["text/event-stream", streams],
    ["application/json", replies(name).map((body) => JSON.stringify(body))],
  ])("garbled bytes of %s are read or fail with a typed fault", (type, texts) =>
    holds(
      fc.asyncProperty(garbled(texts.map((text) => Buffer.from(text))), sizes, async (bytes, size) => {
        await receive(name, { type, bytes, size });
      }),
    ),
  );

  test("a damaged error is a typed fault with its status, and can be judged for a retry", () =>
    holds(
      fc.asyncProperty(damaged(errors), fc.constantFrom(400, 429, 500), async (error, statusCode) => {
        const fault = await receive(name, { statusCode, bytes: Buffer.from(JSON.stringify(error)) });
        expect(fault.status).toBe(statusCode);
        expect(retryDelay(fault, 1) ?? 0).toBeGreaterThanOrEqual(0);
      }),
      3,
    ));
});

describe("gemini", () => {
  const { readReply } = upstreamDialects.gemini;
  /** The reply with each part in an event of its own. */
  const eventsFor = ({ candidates: [{ content, ...ending }], usageMetadata }) => [
    ...content.parts.map((part) => ({ candidates: [{ content: { parts: [part] } }] })),
    { candidates: [ending], usageMetadata },
  ];
  const streams = replies("gemini").map(eventsFor);

  test.each(DIALECTS)("any %s request becomes one that it takes, or is refused with a typed fault", (api) =>
    holds(
      fc.property(requests(api), (body) =>
        onlyFaults(() => {
          const sent = forward(body, api, "gemini", "gemini-3.5-flash");
          const request = servedGemini.readRequest(sent, {}, "/models/gemini-3.5-flash:generateContent");
          expect([...rejectionsOf(request, "gemini", "up")]).toEqual([]);
        }),
      ),
    ),
  );

  test("a stream, split at any bytes, says what the plain reply says", () =>
    holds(
      fc.property(replies("gemini"), sizes, (body, size) => {
        const bytes = Buffer.from(sse(eventsFor(body)).join(""));
        expect(read("gemini", chunksOf(bytes, size)).reply).toEqual(readReply(body));
      }),
    ));

  test("every signature in a reply goes back with it", () =>
    holds(
      fc.property(replies("gemini"), (body) => {
        const { parts, sealed } = readReply(body);
        const request = { messages: [{ role: "assistant", parts, wire: sealed }], tools: [] };
        const { contents } = upstreamDialects.gemini.writeRequest(request, {}).body;
        const signatures = (each) => each.flatMap((part) => part.thoughtSignature ?? []);
        expect(signatures(contents.flatMap((turn) => turn.parts))).toEqual(
          signatures(body.candidates[0].content.parts),
        );
      }),
    ));

  test.each(DIALECTS)("the %s SDK collects from a stream what the plain reply holds", (api) => {
    const { collect, gist } = ASSEMBLED[api];
    const withIds = (reply) => ({ ...reply, parts: reply.parts.map((part, at) => ({ ...part, id: `call_${at}` })) });
    const property = fc.asyncProperty(replies("gemini").map(readReply).map(withIds), async (reply) => {
      const fetch = async () =>
        new Response(streamOf(api, reply), { headers: { "content-type": "text/event-stream" } });
      const collected = await collect({ apiKey: "unused", fetch });
      expect(unparsed(gist(collected))).toEqual(asJson(gist(dialects[api].writeReply(reply, answering))));
    });
    return holds(property, 0.2);
  });

  test("a damaged stream is passed on as valid events or fails with a typed fault", () =>
    holds(
      fc.property(damaged(streams), (sent) =>
        onlyFaults(() => {
          const { events, reply } = read("gemini", sse(sent));
          for (const api of DIALECTS) eventsIn(streamOf(api, reply ?? { parts: [], stop: "end" }, events));
        }),
      ),
      2,
    ));

  test("garbled bytes are read or fail with a typed fault", () =>
    holds(
      fc.asyncProperty(
        garbled(streams.map((events) => Buffer.from(sse(events).join("")))),
        sizes,
        async (bytes, size) => {
          await receive("gemini", { type: "text/event-stream", bytes, size });
        },
      ),
    ));
});

describe("Bedrock's framing", () => {
  const type = "application/vnd.amazon.eventstream";
  const events = replies("messages").map((body) => eventsIn(streamOf("messages", dialects.messages.readReply(body))));
  const framed = (sent) => Buffer.concat(sent.map(eventFrame));

  test("split at any bytes, it gives what the same events give as server-sent ones", () =>
    holds(
      fc.asyncProperty(events, sizes, async (sent, size) => {
        expect(await receive("messages", { type, bytes: framed(sent), size })).toEqual(
          read("messages", sse(sent)).reply.parts,
        );
      }),
    ));

  test("garbled, it gives the same reply or a typed fault", () => {
    const cases = events.map(framed).chain((whole) => fc.tuple(fc.constant(whole), garbled(fc.constant(whole))));
    const property = fc.asyncProperty(cases, sizes, async ([whole, bytes], size) => {
      const outcome = await receive("messages", { type, bytes, size });
      if (!(outcome instanceof Fault)) expect(outcome).toEqual(await receive("messages", { type, bytes: whole }));
    });
    return holds(property, 2);
  });

  test("sound frames around damaged events are read or fail with a typed fault", () =>
    holds(
      fc.asyncProperty(damaged(events), async (sent) => {
        await receive("messages", { type, bytes: framed(sent) });
      }),
    ));
});
