import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { bodyFor, PATHS } from "../support/scripts.js";

const event = (json) => `data: ${JSON.stringify(json)}\n\n`;
const delta = (fields, finish_reason) => event({ choices: [{ index: 0, delta: fields, finish_reason }] });

/** Asks a provider that sends `chunkAt(n)` every 20 ms, until that is undefined. */
async function askProvider(dialect, stream, chunkAt) {
  const provider = createServer((_, response) => {
    response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
    let count = 0;
    const timer = setInterval(() => (chunkAt(count) ? response.write(chunkAt(count++)) : response.end()), 20);
    response.on("close", () => clearInterval(timer));
  });
  await once(provider.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => provider.close().closeAllConnections());
  const providers = { slow: { dialect, base_url: `http://127.0.0.1:${provider.address().port}/v1` } };
  const gateway = await startGateway({ config: { providers, timeouts: { idle_s: 0.25 } } });
  return (await gateway.send(PATHS.chat, bodyFor("chat", { model: "slow/any", stream }))).text();
}

test.each([
  ["comments", "chat", true, ": PROCESSING\n\n"],
  ["empty deltas", "chat", true, delta({ content: "" })],
  ["pings", "messages", true, event({ type: "ping" })],
  ["keepalive events", "responses", true, event({ type: "keepalive" })],
  ["white space", "chat", false, " \n"],
])("a provider that sends only %s times out", async (_, dialect, stream, chunk) => {
  expect(await askProvider(dialect, stream, () => chunk)).toContain("nothing but keep-alives");
});

test("a slow reply with keep-alives between its words is waited for", async () => {
  const words = Array(12)
    .fill([delta({ content: "word " }), ": PROCESSING\n\n"])
    .flat();
  const chunks = [...words, delta({}, "stop"), "data: [DONE]\n\n"];
  expect(await askProvider("chat", true, (n) => chunks[n])).toContain('"finish_reason":"stop"');
});
