import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { sql } from "kysely";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseConfig } from "../../src/config/config.ts";
import { Engine } from "../../src/engine/engine.ts";
import { startServer } from "../../src/server/server.ts";
import { logging } from "../../src/server/telemetry/log.ts";
import { until, workspace } from "../support/cli.js";
import { ADMIN_TOKEN, providersOf, scratchFolder, startGateway, startUpstream } from "../support/gateway.js";
import { PRICES, startRoute } from "../support/routes.js";
import { skip } from "../support/runs.js";
import { ADVICE, advisor, ask, bodyFor, PATHS } from "../support/scripts.js";

const post = (url, fields, headers) =>
  fetch(url + PATHS.chat, { method: "POST", headers, body: JSON.stringify(bodyFor("chat", fields, "private-task")) });

function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open: () => open() });
}

const renameTable = ({ store }, from, to) =>
  store.use((db) => sql`alter table ${sql.table(from)} rename to ${sql.table(to)}`.execute(db));

describe("logs", () => {
  test("at their most detailed they hold no content, key or token", async () => {
    const upstream = await startUpstream({
      small: (seen) =>
        seen.results.length
          ? "private-answer"
          : [
              ask(seen, { prompt: "private-ask", model: "private-words" }),
              ask(seen, { prompt: "a", model: "chat/big" }),
            ],
      angry: () => ({ status: 400, message: "can't read private-task" }),
    });
    const chat = { ...upstream.config("chat"), api_key: "private-provider-key" };
    const { serve, folder } = workspace({ data_dir: ".", providers: { chat } }, { CONFEREE_LOG: "debug" });
    const server = await serve();
    const token = readFileSync(join(folder, "admin-token"), "utf8").trim();
    expect(statSync(join(folder, "admin-token")).mode & 0o077).toBe(0);
    const making = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: '{"name": "a"}' };
    const { key } = await (await fetch(`${server.url}/admin/keys`, making)).json();
    const tools = [advisor({ max_uses: 2 })];
    for (const fields of [{ model: "chat/big" }, { model: "chat/small", tools }, { model: "chat/angry" }])
      await post(server.url, fields, { "x-api-key": key });
    server.child.kill("SIGTERM");
    const { out, err } = await server.exited;
    expect(
      err
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      { level: 20, msg: "turn", status: "ok" },
      { level: 40, failed_consultations: [{ error: "model_not_found" }] },
      { level: 40, status: "error", error: "invalid_request" },
    ]);
    for (const secret of ["private-", ADVICE, key, token]) expect(out + err).not.toContain(secret);
  });

  test("a database's error is logged without the row that it quotes", () => {
    const lines = [];
    const { onError } = logging(pino({}, { write: (line) => lines.push(line) }));
    onError(Object.assign(new Error("null value"), { code: "23502", detail: "Failing row contains private-task" }));
    expect(JSON.parse(lines[0]).error).toMatchObject({ message: "null value", code: "23502" });
    expect(lines[0]).not.toContain("private-task");
  });
});

test("metrics count turns, advice, money and refusals, and a made-up model earns no label", async () => {
  const gateway = await startRoute({
    up: "chat",
    advisor: { model: "chat/down", fallbacks: ["chat/big"] },
    models: { down: () => ({ status: 400 }) },
  });
  for (const model of ["coder", "chat/made-up", "nowhere/made-up"]) await post(gateway.url, { model });
  const response = await gateway.send("/metrics", undefined, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
  const text = await response.text();
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      'conferee_turns_total{route="coder",model="chat/small",status="ok"} 1',
      'conferee_turns_total{route="",model="other",status="error"} 1',
      'conferee_consultations_total{model="chat/big",trigger="executor",outcome="ok"} 1',
      'conferee_failed_attempts_total{model="chat/down",code="invalid_request"} 1',
      'conferee_tokens_total{model="chat/small",role="executor",kind="input"} 250',
      'conferee_cost_usd_total{model="chat/big",role="advisor"} 0.01',
      'conferee_turn_duration_seconds_count{route="coder"} 1',
      'conferee_error_responses_total{status="404"} 2',
      "conferee_restore_misses_total 0",
      "conferee_requests_in_flight 0",
    ]),
  );
  expect(text).not.toContain("made-up");
});

test("the metric of cost includes fees, as the ledger does", async () => {
  const gateway = await startRoute({ up: "chat", config: { advisor: { fee_usd: 0.5 } } });
  await post(gateway.url, { model: "coder" });
  const response = await gateway.send("/metrics", undefined, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
  expect(await response.text()).toContain('conferee_cost_usd_total{model="chat/big",role="advisor"} 0.51\n');
  expect((await gateway.admin("/usage")).body.total.advisor_cost_usd).toBe(0.51);
});

describe("tracing", () => {
  test("a turn's spans join the caller's trace, hold no content, and are sent before the gateway stops", async () => {
    const exports = [];
    const collector = createServer(async (request, response) => {
      exports.push({ path: request.url, text: await readText(request) });
      response.end("{}");
    });
    await once(collector.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => collector.close().closeAllConnections());
    const gateway = await startGateway({
      models: { down: () => ({ status: 400, message: "private-task" }) },
      config: { models: PRICES },
      env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}/` },
    });
    const [traceId, parentSpanId] = ["a".repeat(32), "b".repeat(16)];
    const tools = [advisor({ model: "gemini/down", fallbacks: ["messages/big"] })];
    await post(gateway.url, { model: "chat/small", tools }, { traceparent: `00-${traceId}-${parentSpanId}-01` });
    await gateway.restart();

    const [{ path, text }] = exports;
    expect(path).toBe("/v1/traces");
    expect(text).not.toMatch(/private-task|Where do I start|Add the index/);
    const spans = JSON.parse(text).resourceSpans[0].scopeSpans[0].spans.map(({ attributes, ...span }) => ({
      ...span,
      ...Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
    }));
    const child = { traceId, parentSpanId: spans.at(-1).spanId, "gen_ai.operation.name": "chat" };
    expect(spans[3]["gen_ai.provider.name"]).toBe("gcp.gemini");
    expect(spans).toMatchObject([
      { ...child, name: "chat small", "conferee.role": "executor", "gen_ai.usage.input_tokens": 100 },
      { ...child, name: "chat big", "gen_ai.provider.name": "messages", "conferee.cost_usd": 0.01 },
      { ...child, name: "chat small" },
      { ...child, name: "chat down", "conferee.role": "advisor", "error.type": "invalid_request", status: { code: 2 } },
      { name: "turn", traceId, parentSpanId },
    ]);
  });

  test("an endpoint that is no URL stops the start", async () => {
    const starting = startGateway({ env: { OTEL_EXPORTER_OTLP_ENDPOINT: "4318" } });
    await expect(starting).rejects.toThrow(/OTEL_EXPORTER_OTLP.*must be a URL/);
  });
});

/** A server whose route `coder` is `chat/small`, with the means to replace its engine. */
async function startReloadable(models, data_dir = scratchFolder()) {
  const upstream = await startUpstream(models);
  const engineWith = (config) =>
    new Engine(
      parseConfig({
        data_dir,
        providers: providersOf(upstream),
        routes: { coder: { executor: "chat/small" } },
        ...config,
      }),
      { env: { CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN } },
    );
  const server = await startServer(engineWith(), { host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close().then(() => server.service.engine.close()));
  return { ...server, upstream, reload: (config) => server.service.replace(engineWith(config)) };
}

test("while a turn can't be written, the gateway is alive but not ready, and won't reload it away", async () => {
  const { url, service, reload } = await startReloadable();
  const health = () => Promise.all(["/healthz", "/readyz"].map(async (path) => (await fetch(url + path)).status));
  expect(await health()).toEqual([200, 200]);
  await renameTable(service.engine, "turns", "away");
  expect((await post(url, { model: "coder" })).status).toBe(503);
  expect(await health()).toEqual([200, 503]);
  await expect(reload()).rejects.toMatchObject({ code: "store_unavailable" });
  await renameTable(service.engine, "away", "turns");
  expect(await health()).toEqual([200, 200]);
  expect(await service.engine.turns.list({ limit: 10 })).toHaveLength(1);
});

test("a turn from before a reload counts against a budget that its key gets afterwards", async () => {
  let release;
  const wait = new Promise((resolve) => (release = resolve));
  const { url, service, reload, upstream } = await startReloadable({ small: () => ({ parts: ["Done."], wait }) });
  await reload({ models: { "chat/small": { price: { input: 1, output: 1 } } } });
  const { id, key } = await service.engine.keys.create({ name: "ann" });
  const answering = fetch(url + PATHS.chat, {
    method: "POST",
    headers: { "x-api-key": key },
    body: JSON.stringify(bodyFor("chat", { model: "coder" })),
  });
  await until(() => upstream.requests.length);
  await reload();
  await service.engine.keys.update(id, { budget_usd: 1 });
  release();
  const { usage } = await (await answering).json();
  await service.catchUp();
  expect((await service.engine.keys.list())[0].spent_usd).toBe(usage.cost);
});

test("a turn from before a reload that can't be written is kept by the new engine", async () => {
  let release;
  const wait = new Promise((resolve) => (release = resolve));
  const { url, service, reload, upstream } = await startReloadable({ small: () => ({ parts: ["Done."], wait }) });
  const answering = post(url, { model: "coder" });
  await until(() => upstream.requests.length);
  await reload();
  await renameTable(service.engine, "turns", "away");
  release();
  expect((await answering).status).toBe(503);
  expect((await fetch(`${url}/readyz`)).status).toBe(503);
  await renameTable(service.engine, "away", "turns");
  expect((await fetch(`${url}/readyz`)).status).toBe(200);
  expect(await service.engine.turns.list({ limit: 10 })).toHaveLength(1);
});

describe("the drain", () => {
  test("finishes a stream, and takes no new connection or config", async () => {
    const wait = gate();
    const { url, close, upstream, reload } = await startReloadable({ small: () => ({ parts: ["Done."], wait }) });
    const answering = post(url, { model: "coder", stream: true });
    await until(() => upstream.requests.length);
    const closing = close();
    await until(() => fetch(`${url}/healthz`).then(() => false, Boolean));
    await expect(reload()).rejects.toThrow("stopping");
    wait.open();
    expect(await (await answering).text()).toMatch(/Done\..*\[DONE\]/s);
    await closing;
  });

  test("lets a client that is behind read the whole of its answer", async () => {
    const long = "x".repeat(8 << 20);
    const { url, close } = await startReloadable({ small: () => ({ parts: [long], usage: { output: 1 } }) });
    const response = await post(url, { model: "coder" });
    const closing = close();
    await until(() => fetch(`${url}/healthz`).then(() => false, Boolean));
    expect((await response.json()).choices[0].message.content.length).toBe(long.length);
    await closing;
  });

  test.for([
    ["says nothing", ""],
    ["stalls in its upload", `POST ${PATHS.chat} HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{`],
  ])("doesn't wait for ever on a client that %s", async ([, sent], context) => {
    const { url, close } = await startReloadable();
    const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
    await once(socket.resume(), "connect");
    socket.write(sent);
    await fetch(`${url}/healthz`);
    const closing = close();
    skip(6000, context);
    await closing;
    await until(() => socket.closed);
  });
});

describe("reloading", () => {
  test("SIGHUP takes up a good config and keeps it over a bad one, while a turn in flight finishes", async () => {
    const wait = gate();
    const upstream = await startUpstream({ small: () => ({ parts: ["Old."], wait }) });
    const configFor = (executor) => ({ providers: providersOf(upstream), routes: { coder: { executor } } });
    const { serve, folder } = workspace(configFor("chat/small"));
    const server = await serve();
    const answer = async () => (await (await post(server.url, { model: "coder" })).json()).choices[0].message.content;
    function reload(executor, logged) {
      writeFileSync(join(folder, "conferee.yaml"), JSON.stringify(configFor(executor)));
      server.child.kill("SIGHUP");
      return until(() => logged.test(server.err));
    }
    const inFlight = answer();
    await until(() => upstream.requests.length);
    await reload("chat/big", /config reloaded/);
    await reload("nowhere/big", /line 1: routes.coder.executor.*not reloaded/);
    expect(await answer()).toBe(ADVICE);
    wait.open();
    expect(await inFlight).toBe("Old.");
    server.child.kill("SIGTERM");
    expect((await server.exited).code).toBe(0);
  });

  test("what needs a restart is refused by name", async () => {
    const { url, reload } = await startReloadable();
    await expect(reload({ data_dir: scratchFolder() })).rejects.toThrow(/^data_dir.*restart/);
    await expect(reload({ limits: { body_mb: 1 } })).rejects.toThrow(/^limits.body_mb.*restart/);
    expect((await post(url, { model: "coder" })).status).toBe(200);
  });

  test("a store in memory is not traded for an empty one, which would have no keys", async () => {
    const { url, service, reload } = await startReloadable({}, ":memory:");
    await service.engine.keys.create({ name: "a" });
    await expect(reload()).rejects.toThrow("empty the store");
    expect((await post(url, { model: "coder" })).status).toBe(401);
  });
});
