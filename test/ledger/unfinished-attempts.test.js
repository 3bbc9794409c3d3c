import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../support/cli.js";
import { startGateway } from "../support/gateway.js";
import { PRICES } from "../support/routes.js";
import { bodyFor, PATHS } from "../support/scripts.js";

test("a request that times out at its provider is booked at an estimate, not as free", async () => {
  const config = { models: PRICES, timeouts: { idle_s: 0.1 } };
  const gateway = await startGateway({ models: { small: () => ({ wait: 60_000 }) }, config });
  expect((await gateway.json(PATHS.chat, bodyFor("chat", { model: "chat/small" }))).status).toBe(504);
  const [turn] = await gateway.turns();
  expect(turn).toMatchObject({ cost_complete: false, iterations: [{ estimated: true }] });
  expect(turn.cost_usd).toBeGreaterThan(0);
});

test("a request that is abandoned during its TLS handshake ends without waiting for that, and costs nothing", async () => {
  const silent = createServer().listen(0, "127.0.0.1");
  await once(silent, "listening");
  const providers = { silent: { dialect: "chat", base_url: `https://127.0.0.1:${silent.address().port}/v1` } };
  const gateway = await startGateway({ config: { models: PRICES, providers } });
  const leaving = new AbortController();
  gateway.send(PATHS.chat, bodyFor("chat", { model: "silent/small" }), { signal: leaving.signal }).catch(() => {});
  const [socket] = await once(silent, "connection");
  onTestFinished(() => {
    socket.destroy();
    silent.close();
  });
  socket.resume();
  leaving.abort();
  const turn = await until(async () => (await gateway.turns())[0]);
  expect(turn).toMatchObject({ status: "aborted", cost_usd: 0, cost_complete: true, iterations: [] });
  expect(socket.closed).toBe(false);
});
