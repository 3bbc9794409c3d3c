import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { parseConfig } from "../../src/config/config.ts";
import { Engine } from "../../src/engine/engine.ts";
import { startServer } from "../../src/server/server.ts";
import { startScriptedProvider } from "../../src/testing/index.ts";
import { converse } from "./clients.js";
import { freshDatabase } from "./database.js";
import { usualModels } from "./scripts.js";

export const ADMIN_TOKEN = "test-admin-token";

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "conferee-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** A scripted provider for one test, which fails if the provider had to reject a request. */
export async function startUpstream(models) {
  const upstream = await startScriptedProvider({ ...usualModels, ...models });
  onTestFinished(async () => {
    await upstream.close();
    expect(upstream.rejections).toEqual([]);
  });
  return upstream;
}

/** A provider named for each dialect, and `native`, which runs Anthropic's advisor tool itself. */
export const providersOf = (upstream) => ({
  messages: upstream.config("messages"),
  chat: upstream.config("chat"),
  responses: upstream.config("responses"),
  gemini: upstream.config("gemini"),
  native: { ...upstream.config("messages", "native"), native_advisor: true },
});

/**
 * A gateway on a real port in front of a scripted provider, for one test. `config` and `env` can be functions of the
 * provider. The test fails if the gateway reports a bug, unless it empties `errors`.
 */
export async function startGateway({ models, config = {}, env = {}, databaseUrl } = {}) {
  const upstream = await startUpstream(models);
  const dataDir = join(scratchFolder(), "data");
  const given = (value) => (typeof value === "function" ? value(upstream) : value);
  const gateway = { upstream, dataDir, databaseUrl: databaseUrl ?? (await freshDatabase()), errors: [] };
  let server;

  async function start(settings) {
    const providers = { ...providersOf(upstream), ...settings.providers };
    const store = { data_dir: dataDir, database_url: gateway.databaseUrl };
    gateway.engine = new Engine(parseConfig({ ...store, ...settings, providers }), {
      env: { CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN, ...given(env) },
      onError: (error) => gateway.errors.push(error),
    });
    server = await startServer(gateway.engine, { host: "127.0.0.1", port: Number(URL.parse(gateway.url)?.port ?? 0) });
    gateway.url = server.url;
  }

  async function stop() {
    await server.close();
    await gateway.engine.close();
    // Clients share this event loop, and need a pass or two of it to see that their connections have closed.
    await setImmediate();
    await setImmediate();
  }

  /** The same port and data, and optionally another config. */
  gateway.restart = (next = config) => stop().then(() => start(given(next)));
  gateway.send = (path, body, { headers, ...init } = {}) =>
    fetch(gateway.url + path, {
      method: body === undefined ? "GET" : "POST",
      headers: { "content-type": "application/json", ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
      ...init,
    });
  gateway.json = async (...request) => {
    const response = await gateway.send(...request);
    return { status: response.status, headers: response.headers, body: await response.json() };
  };
  gateway.admin = (path, body, init) =>
    gateway.json(`/admin${path}`, body, { ...init, headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
  /** The ledger's turns, oldest first. */
  gateway.turns = async () => (await gateway.admin("/turns?limit=1000")).body.data.reverse();
  gateway.talk = (api, options) => converse(api, { baseURL: gateway.url }, options);

  await start(given(config));
  onTestFinished(async () => {
    await stop();
    expect(gateway.errors).toEqual([]);
  });
  return gateway;
}
