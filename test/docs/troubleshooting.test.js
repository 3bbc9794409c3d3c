import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workspace } from "../support/cli.js";
import { patternOf, proseOf } from "../support/docs.js";
import { startUpstream } from "../support/gateway.js";

const MESSAGES = [...proseOf("docs/troubleshooting.md").matchAll(/^### `(.+)`$/gm)].map(([, message]) => message);

const user = { role: "user", content: "Hello." };
const route = (executor, advisor, budget) => ({ executor, advisors: [{ model: advisor }], budget });

async function troubledConfig() {
  const upstream = await startUpstream({
    refusing: () => ({ status: 401, message: "invalid x-api-key" }),
    full: () => ({ status: 400, message: "prompt is too long: 250000 tokens > 200000 maximum" }),
    slow: () => ({ wait: 5000, parts: ["Late."] }),
    silent: ({ results }) => (results.length ? "" : [{ call: "advisor", input: { prompt: "How?" } }]),
  });
  const stopped = await startUpstream({});
  await stopped.close();
  return {
    providers: { up: upstream.config("messages"), down: stopped.config("chat") },
    models: { "demo/executor": { price: { input: 1000, output: 1000 } } },
    routes: {
      coder: route("demo/executor", "demo/advisor", { consultations: 1 }),
      silent: route("up/silent", "demo/advisor"),
      unadvised: route("demo/executor", "up/refusing"),
    },
  };
}

test("each message on the troubleshooting page is one that a user can get", { timeout: 60_000 }, async () => {
  const config = await troubledConfig();
  const { folder, start, serve } = workspace(config);
  const { url } = await serve();
  const { port } = new URL(url);
  const seen = [];

  async function command(...args) {
    const { child, exited } = start(...args);
    child.stdin.end();
    const { out, err } = await exited;
    seen.push(out + err);
    return out;
  }
  async function post(model, { headers, messages = [user], path = "/v1/chat/completions" } = {}) {
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify({ model, messages }) });
    seen.push((await response.json()).error?.message, response.headers.get("x-conferee-warning"));
  }
  function other(changes) {
    writeFileSync(join(folder, "other.yaml"), JSON.stringify({ ...config, ...changes }));
    return ["--config", "other.yaml"];
  }
  const newKey = async (...args) => ({
    "x-api-key": JSON.parse(await command("keys", "create", "ci", "--json", ...args)).key,
  });

  await command("serve", "--port", port);
  await command(
    "serve",
    "--port",
    port,
    ...other({ providers: { openai: { base_url: url, api_key: "k" } }, routes: {} }),
  );
  await command("serve", "--port", port, ...other({ routes: { a: route("demo/executor", "up/slow", { usd: 1 }) } }));
  await command("setup", "claude", ...other({ routes: {} }));
  await command("reload", "--url", url, ...other({ data_dir: "./elsewhere" }));

  await Promise.all(["claude-haiku-4-5", "codr", "down/any", "up/full", "silent"].map((model) => post(model)));
  await post("coder", { path: "/chat/completions" });
  await post("coder", { headers: { origin: "http://example.test" } });
  await post("coder", { messages: [user, { role: "assistant", content: "Edited." }, user] });
  for (const _ of [1, 2]) await post("coder", { headers: { "x-conferee-conversation": "one" } });
  await command("turns", "--limit", "1", "--format", "jsonl");

  await command("ask", "--model", "unadvised", "Hello.");
  await command("ask", "--model", "up/slow", "Hello.", ...other({ timeouts: { idle_s: 0.1 } }));

  const headers = await newKey("--budget", "0.01");
  for (const _ of [1, 2]) await post("coder", { headers });
  await post("coder", { headers: { "x-api-key": "unused" } });
  await post("coder", { headers: await newKey(...other()) });

  expect(MESSAGES.length).toBeGreaterThan(10);
  expect(MESSAGES.filter((message) => !seen.some((text) => text?.match(patternOf(message))))).toEqual([]);
});
