import { once } from "node:events";
import { createServer } from "node:http";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseConfig } from "../../src/config/config.ts";
import { Engine } from "../../src/engine/engine.ts";
import { logging } from "../../src/server/telemetry/log.ts";
import { startCloud } from "../support/cloud.js";
import { scratchFolder, startGateway } from "../support/gateway.js";
import { ADVICE, advisor, bodyFor, combinations, DIALECTS, PATHS } from "../support/scripts.js";

const KEY = "test-key-0123456789";
const chat = (gateway, model, fields) => gateway.json(PATHS.chat, bodyFor("chat", { model, ...fields }));

/** The providers of an engine that is never asked anything. */
function providersOf(env, providers) {
  const engine = new Engine(parseConfig({ data_dir: scratchFolder(), providers }), { env });
  onTestFinished(() => engine.close());
  return [...engine.catalog.providers.values()].filter(({ name }) => name !== "demo");
}

describe("built-in providers", () => {
  const AZURE = { AZURE_OPENAI_API_KEY: KEY, AZURE_OPENAI_ENDPOINT: "https://acme.openai.azure.com/" };
  const VERTEX = { ANTHROPIC_VERTEX_PROJECT_ID: "acme" };

  test.each([
    ["anthropic", { ANTHROPIC_API_KEY: KEY }, "https://api.anthropic.com/v1"],
    ["anthropic", { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: "https://a.test/" }, "https://a.test/v1"],
    ["openai", { OPENAI_API_KEY: KEY }, "https://api.openai.com/v1"],
    ["azure", AZURE, "https://acme.openai.azure.com/openai/v1"],
    ["gemini", { GEMINI_API_KEY: KEY }, "https://generativelanguage.googleapis.com/v1beta"],
    ["bedrock", { AWS_BEARER_TOKEN_BEDROCK: KEY }, "https://bedrock-runtime.us-east-1.amazonaws.com"],
    [
      "bedrock",
      { AWS_BEARER_TOKEN_BEDROCK: KEY, AWS_REGION: "eu-west-1" },
      "https://bedrock-runtime.eu-west-1.amazonaws.com",
    ],
    ["vertex", VERTEX, "https://aiplatform.googleapis.com/v1"],
    ["vertex", { ...VERTEX, CLOUD_ML_REGION: "eu" }, "https://aiplatform.eu.rep.googleapis.com/v1"],
    ["vertex", { ...VERTEX, CLOUD_ML_REGION: "us-east5" }, "https://us-east5-aiplatform.googleapis.com/v1"],
    ["openrouter", { OPENROUTER_API_KEY: KEY }, "https://openrouter.ai/api/v1"],
    ["deepseek", { DEEPSEEK_API_KEY: KEY }, "https://api.deepseek.com"],
    ["kimi", { MOONSHOT_API_KEY: KEY }, "https://api.moonshot.ai/v1"],
    ["mistral", { MISTRAL_API_KEY: KEY }, "https://api.mistral.ai/v1"],
    ["groq", { GROQ_API_KEY: KEY }, "https://api.groq.com/openai/v1"],
    ["xai", { XAI_API_KEY: KEY }, "https://api.x.ai/v1"],
    ["together", { TOGETHER_API_KEY: KEY }, "https://api.together.xyz/v1"],
    ["fireworks", { FIREWORKS_API_KEY: KEY }, "https://api.fireworks.ai/inference/v1"],
    ["cerebras", { CEREBRAS_API_KEY: KEY }, "https://api.cerebras.ai/v1"],
    ["zai", { ZAI_API_KEY: KEY }, "https://api.z.ai/api/paas/v4"],
    ["qwen", { DASHSCOPE_API_KEY: KEY }, "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"],
    ["sglang", { SGLANG_BASE_URL: "gpu.test:30000" }, "http://gpu.test:30000/v1"],
    ["lmstudio", { LMSTUDIO_BASE_URL: "localhost:1234" }, "http://localhost:1234/v1"],
    ["ollama", { OLLAMA_HOST: "0.0.0.0" }, "http://127.0.0.1:11434/v1"],
    ["ollama", { OLLAMA_HOST: ":9000" }, "http://127.0.0.1:9000/v1"],
    ["ollama", { OLLAMA_HOST: "https://gpu.test" }, "https://gpu.test/v1"],
    ["llamacpp", { LLAMACPP_BASE_URL: "gpu.test:8080" }, "http://gpu.test:8080/v1"],
    ["vllm", { VLLM_BASE_URL: "http://gpu.test:8000/v1/" }, "http://gpu.test:8000/v1"],
  ])("%s turns on with %j", (name, env, baseUrl) => {
    expect(providersOf(env)).toMatchObject([{ name, baseUrl }]);
  });

  test("stay off for an empty or blank variable, and for half of Azure's", () => {
    expect(providersOf({ OPENAI_API_KEY: "", ANTHROPIC_API_KEY: " \r", AZURE_OPENAI_API_KEY: KEY })).toEqual([]);
  });

  test("bedrock stays off for AWS credentials until the config names it", () => {
    const env = { AWS_ACCESS_KEY_ID: "AKIDTESTONLY", AWS_PROFILE: "work", AWS_REGION: "eu-west-1" };
    expect(providersOf(env)).toEqual([]);
    expect(providersOf(env, { bedrock: {} })).toMatchObject([{ name: "bedrock" }]);
  });

  const bearer = { authorization: `Bearer ${KEY}` };
  test.each([
    ["anthropic", "ANTHROPIC_API_KEY", "messages", { "x-api-key": KEY }],
    ["openai", "OPENAI_API_KEY", "responses", bearer],
    ["azure", "AZURE_OPENAI_API_KEY", "responses", { "api-key": KEY }],
    ["gemini", "GEMINI_API_KEY", "chat", bearer],
    ["kimi", "MOONSHOT_API_KEY", "chat", bearer],
    ["llamacpp", "LLAMA_API_KEY", "chat", bearer],
    ["vllm", "VLLM_API_KEY", "chat", bearer],
  ])("%s is sent %s on %s, and never the client's key", async (name, variable, dialect, headers) => {
    const config = ({ url }) => ({ providers: { [name]: { base_url: `${url}/v1/` } } });
    const { talk, upstream } = await startGateway({ env: { [variable]: `${KEY}\n` }, config });
    await talk("messages", { model: `${name}/small`, key: "client-key" }).say("Hi.");
    expect(upstream.requests).toMatchObject([{ dialect, headers }]);
    expect(JSON.stringify(upstream.requests[0].headers)).not.toContain("client-key");
  });

  test("take a key, headers and a profile from the config first", async () => {
    const own = { api_key: "own-key", headers: { "X-Team": "db" }, profile: { max_tokens_field: "max_tokens" } };
    const config = ({ url }) => ({ providers: { openai: { ...own, base_url: `${url}/v1` } } });
    const gateway = await startGateway({ env: { OPENAI_API_KEY: KEY }, config });
    await chat(gateway, "openai/small");
    const headers = { authorization: "Bearer own-key", "x-team": "db" };
    expect(gateway.upstream.requests).toMatchObject([{ headers, body: { max_tokens: 2000 } }]);
  });

  test("are not sent the fields that they reject, and the record says so", async () => {
    const config = ({ url }) => ({ providers: { mistral: { base_url: `${url}/v1` } } });
    const gateway = await startGateway({ config });
    await gateway.talk("chat", { model: "mistral/small", store: false, safe_prompt: true }).say("Hi.");
    expect(Object.keys(gateway.upstream.requests[0].body).sort()).toEqual(["messages", "model", "safe_prompt"]);
    expect((await gateway.turns())[0].dropped).toEqual(["store"]);
  });

  test("llamacpp is sent a client's forced call as `required`, with that tool alone", async () => {
    const config = ({ url }) => ({ providers: { llamacpp: { base_url: `${url}/v1` } } });
    const { talk, upstream } = await startGateway({ config });
    const tool_choice = { type: "tool", name: "write" };
    await talk("messages", { model: "llamacpp/small", tools: ["read", "write"], tool_choice }).say("Hi.");
    expect(upstream.requests).toMatchObject([{ tools: ["write"], toolChoice: "required" }]);
  });

  test("llamacpp is not asked to call an advisor that the client forces", async () => {
    const config = ({ url }) => ({ providers: { llamacpp: { base_url: `${url}/v1` } } });
    const { talk, upstream } = await startGateway({ config });
    const forced = { tools: [advisor({ model: "chat/big" })], tool_choice: { type: "conferee:advisor" } };
    expect(await talk("chat", { model: "llamacpp/small", ...forced }).say("Hi.")).toMatchObject({ advice: [ADVICE] });
    expect(upstream.requestsTo("small")).toMatchObject([{ toolChoice: "auto" }]);
  });

  test.each([
    [{ mine: { base_url: "http://a.test" } }, "providers.mine.dialect"],
    [{ mine: { dialect: "chat" } }, "providers.mine.base_url"],
    [{ vertex: {} }, "providers.vertex.project"],
    [{ bedrock: { dialect: "chat" } }, "providers.bedrock.dialect"],
    [{ bedrock: {} }, "providers.bedrock.region: required"],
    [{ bedrock: { region: "a.test/" } }, "providers.bedrock.region"],
    [{ groq: { region: "eu" } }, "providers.groq.region"],
  ])("%j is refused at %s", (providers, path) => {
    expect(() => providersOf({}, providers)).toThrow(path);
  });
});

describe("model names", () => {
  test.each([
    ["claude-opus-5", "anthropic", "claude-opus-5"],
    ["gpt-5", "openai", "gpt-5"],
    ["gemini-3-pro", "gemini", "gemini-3-pro"],
    ["qwen3:8b", "chat", "qwen3:8b"],
    ["chat/meta/llama", "chat", "meta/llama"],
  ])("%s goes to %s as %s", async (name, provider, model) => {
    const at = (url, each) => [each, { base_url: `${url}/${each}/v1` }];
    const config = ({ url }) => ({
      default_provider: "chat",
      providers: Object.fromEntries(["anthropic", "openai", "gemini"].map((each) => at(url, each))),
    });
    const gateway = await startGateway({ config, models: { [model]: () => "Hi." } });
    expect((await chat(gateway, name)).body.model).toBe(name);
    expect(gateway.upstream.requests).toMatchObject([{ model, path: expect.stringMatching(`^/${provider}/`) }]);
  });

  test.each([
    ["claude-opus-5", "Set ANTHROPIC_API_KEY to turn anthropic on. "],
    ["azure/gpt-5", "Set AZURE_OPENAI_API_KEY and AZURE_OPENAI_ENDPOINT to turn azure on. "],
    ["constructor/x", ""],
    ["chat/", ""],
  ])("%s is a 404 that says what to do", async (model, hint) => {
    const gateway = await startGateway({ config: { routes: { coder: { executor: "chat/small" } } } });
    const choices =
      "Write provider/model, with one of these providers: demo, messages, chat, responses, gemini, native.";
    const message = `Unknown model "${model}". ${hint}${choices} Or name a route: coder.`;
    expect(await chat(gateway, model)).toMatchObject({ status: 404, body: { error: { message } } });
  });
});

describe("proxies", () => {
  /** It notes each tunnel that is asked for, and refuses it. */
  async function startProxy() {
    const tunnels = [];
    const server = createServer().on("connect", ({ url, headers }, socket) => {
      tunnels.push([url, headers["proxy-authorization"]]);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close());
    return { tunnels, host: `127.0.0.1:${server.address().port}` };
  }

  test.each([
    ["HTTPS_PROXY", "http://"],
    ["https_proxy", ""],
  ])("%s carries remote traffic, and its password stays out of errors", async (variable, scheme) => {
    const { tunnels, host } = await startProxy();
    const config = { providers: { far: { dialect: "chat", base_url: "https://far.invalid/v1" } } };
    const gateway = await startGateway({ config, env: { [variable]: `${scheme}me:hunter2@${host}` } });
    const { status, body } = await chat(gateway, "far/small");
    expect(tunnels[0]).toEqual(["far.invalid:443", `Basic ${btoa("me:hunter2")}`]);
    expect([status, body.error.message]).toEqual([502, expect.stringMatching(/far.invalid.*Proxy response \(403\)/)]);
    expect(body.error.message).not.toContain("hunter2");
  });

  test("loopback traffic goes direct", async () => {
    const { tunnels, host } = await startProxy();
    const gateway = await startGateway({ env: { HTTP_PROXY: host, HTTPS_PROXY: host } });
    expect([(await chat(gateway, "chat/small")).status, tunnels]).toEqual([200, []]);
  });

  test("a proxy that is no URL is named, and not quoted", () => {
    expect(() => providersOf({ HTTPS_PROXY: "http://me:hunter2@" })).toThrow(
      /^HTTPS_PROXY: expected a URL(?!.*hunter2)/,
    );
  });
});

describe("a provider's credentials", () => {
  const TOKEN = "test/header-token";
  const error = { type: "authentication_error", message: `Bad key ${KEY}.`, seen: { token: TOKEN } };
  const event = JSON.stringify({ type: "error", error }).replace("/", "\\/");
  const FAILURES = {
    "an error status": { status: 401, json: { error } },
    "an error in a stream": { chunks: [`event: error\ndata: ${event}\n\n`] },
  };

  test.each(combinations({ api: DIALECTS, failure: Object.keys(FAILURES) }))(
    "reach neither a $api client, the record nor the log from $failure",
    async ({ api, failure }) => {
      const credentials = { api_key: KEY, headers: { "x-gate": `Bearer ${TOKEN}` } };
      const config = (upstream) => ({ providers: { keyed: { ...upstream.config(api), ...credentials } } });
      const gateway = await startGateway({ config, models: { small: () => FAILURES[failure] } });
      const reply = await gateway.send(PATHS[api], bodyFor(api, { model: "keyed/small", stream: true }));
      const [text, [turn], lines] = [await reply.text(), await gateway.turns(), []];
      logging(pino({}, { write: (line) => lines.push(line) })).onTurn(turn);
      for (const told of [text, JSON.stringify(turn)]) expect(told).toContain("Bad key [redacted].");
      expect(lines).toHaveLength(1);
      expect(JSON.stringify([text, turn, lines])).not.toMatch(/test-key|header-token/);
    },
  );
});

test("Anthropic's token counter gets the fields that add to a prompt, and no others", async () => {
  const cloud = await startCloud();
  const vertex = { base_url: cloud.url, project: "acme", api_key: "test-static-token" };
  const gateway = await startGateway({ config: { providers: { vertex } } });
  const counted = { output_format: { schema: {} }, resumption: { type: "enabled", token: "t" }, speed: "fast" };
  await gateway.json("/v1/messages/count_tokens", bodyFor("messages", { model: "vertex/claude-opus-5", ...counted }));
  expect(cloud.requests[0].body).toMatchObject(counted);
  expect(cloud.requests[0].body).not.toHaveProperty("max_tokens");
});
