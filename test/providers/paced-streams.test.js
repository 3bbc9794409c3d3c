import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createConferee } from "../../src/library/index.ts";
import { sharedBeat } from "../../src/providers/transport/beat.ts";
import { post } from "../../src/providers/transport/post.ts";
import { startGateway, startUpstream } from "../support/gateway.js";
import { flood, reading } from "../support/pacing.js";
import { bodyFor, DIALECTS, PATHS } from "../support/scripts.js";

const delta = (content, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`;

/** A stream that the test writes for the provider, through a gateway whose beat comes only when the test says. */
async function startStream(api, ...opening) {
  const chunks = new PassThrough();
  const gateway = await startGateway({ models: { small: () => ({ chunks }) } });
  const waiting = [];
  gateway.engine.network.nextBeat = () => new Promise((resolve) => waiting.push(resolve));
  const answer = gateway.send(PATHS[api], bodyFor(api, { model: "chat/small", stream: true }));
  await vi.waitFor(() => expect(gateway.upstream.requests).toHaveLength(1));
  /** The pause keeps each chunk apart from the next. */
  const write = async (...texts) => {
    for (const text of texts) await sleep(20, chunks.write(delta(text)));
  };
  await write(...opening);
  const stream = reading(await answer);
  const until = (words) => stream.until((text) => text.includes(words));
  return { chunks, write, until, beat: () => waiting.shift()(), turns: gateway.turns };
}

describe.each(DIALECTS)("deltas that trickle to a %s client", (api) => {
  test("come together at the beat, but the first and the last don't wait for it", async () => {
    const { chunks, write, until, beat } = await startStream(api, "Alpha", "Bravo", "Charlie");
    expect(await until("Alpha")).not.toContain("Bravo");
    beat();
    expect(await until("Bravo")).toContain("Charlie");
    await write("Delta");
    chunks.end(delta("Echo", "stop"));
    expect(await until("Echo")).toContain("Delta");
  });

  test("don't wait while the first is held to see whether it begins some thinking", async () => {
    const { chunks, until } = await startStream(api, "<", "Alpha");
    expect(await until("Alpha")).toContain("<Alpha");
    chunks.end(delta("", "stop"));
  });

  test("don't wait for it when a burst of them follows", async () => {
    const { chunks, until } = await startStream(api, "Alpha");
    for (let sent = 0; sent < 2000; sent += 1) chunks.write(delta("Bravo"));
    chunks.end(delta("Charlie", "stop"));
    expect((await until("Charlie")).split("Charlie")[0].match(/Bravo/g)).toHaveLength(2000);
  });

  test("reach it before the error when the provider breaks off", async () => {
    const { chunks, until, turns } = await startStream(api, "Alpha", "Bravo");
    chunks.destroy();
    expect(await until('"error":{')).toContain("Bravo");
    expect((await turns())[0].status).toBe("error");
  });
});

test("a burst doesn't wait for a beat", async () => {
  const { chunks, write, until } = await startStream("chat", "x".repeat(10_000));
  await write("Bravo");
  expect(await until("Bravo")).not.toContain("[DONE]");
  chunks.end(delta("", "stop"));
});

test("streams share one beat until it has come", async () => {
  const nextBeat = sharedBeat();
  const first = nextBeat();
  expect(nextBeat()).toBe(first);
  await first;
  expect(nextBeat()).not.toBe(first);
});

test("a beat hands nothing to a reader that fell behind while it was awaited", async () => {
  let receiver;
  const network = { maxReplyBytes: Infinity, dispatcher: () => ({ dispatch: (_, handler) => (receiver = handler) }) };
  const controller = { pause: vi.fn() };
  const posting = post(network, { url: "http://127.0.0.1/" }, { signal: new AbortController().signal });
  await vi.waitFor(() => expect(receiver).toBeDefined());
  receiver.onResponseStart(controller, 200, {});
  const beat = Promise.resolve();
  const take = vi.fn().mockReturnValueOnce(undefined).mockReturnValue(new Promise(vi.fn()));
  (await posting).pump(take, () => beat);
  for (const bytes of [10, 100_000, 10]) receiver.onResponseData(controller, Buffer.alloc(bytes));
  await beat;
  expect(take.mock.calls.map(([chunk]) => chunk.length)).toEqual([10, 100_000]);
  expect(controller.pause).not.toHaveBeenCalled();
  receiver.onResponseData(controller, Buffer.alloc(100_000));
  expect(controller.pause).toHaveBeenCalled();
});

test("what a slow reader has yet to read stays with the provider", async () => {
  const upstream = await startUpstream({ small: flood().script });
  const conferee = createConferee({ data_dir: ":memory:", providers: { chat: upstream.config("chat") } }, { env: {} });
  let socket;
  const onSent = (sent) => (socket = sent.socket);
  subscribe("undici:client:sendHeaders", onSent);
  onTestFinished(() => unsubscribe("undici:client:sendHeaders", onSent) && conferee.close());
  const backlog = [];
  for await (const _ of conferee.stream({ model: "chat/small", prompt: "Go." })) {
    if (backlog.push(socket.readableLength) === 300) break;
    await sleep(1);
  }
  expect(Math.max(...backlog)).toBeLessThan(500_000);
});
