import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk";
import Anthropic from "@anthropic-ai/sdk";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import { GoogleAuth } from "google-auth-library";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { exceptionFrame, FRAMES, GOOGLE_TOKEN, GREETING, startCloud, verifySignature } from "../support/cloud.js";
import { scratchFolder, startGateway } from "../support/gateway.js";
import { bodyFor, DIALECTS, nativeAdvisor } from "../support/scripts.js";

const [ID, SECRET, SESSION] = ["AKIDTESTONLY", "test-secret-key", "test-session-token"];
const AWS_KEYS = { AWS_ACCESS_KEY_ID: ID, AWS_SECRET_ACCESS_KEY: SECRET, AWS_SESSION_TOKEN: SESSION };
const OPUS = "us.anthropic.claude-opus-5";
const messages = [{ role: "user", content: "Hello." }];

function fileWith(content) {
  const path = join(scratchFolder(), "file");
  writeFileSync(path, content);
  return path;
}

// The cloud libraries read process.env, and must find neither the developer's credentials nor a metadata server.
beforeEach(() => {
  for (const name in process.env) if (/^(AWS|GOOGLE|ANTHROPIC)_|_PROXY$/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
  vi.stubEnv("METADATA_SERVER_DETECTION", "none");
  vi.stubEnv("AWS_CONFIG_FILE", fileWith(""));
  vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", fileWith(""));
});
afterEach(() => vi.unstubAllEnvs());

/** A gateway with both clouds on, and Anthropic's own client for each, all pointed at one mock. */
async function start({ aws = AWS_KEYS, config } = {}) {
  const cloud = await startCloud();
  const keyFilename = fileWith(
    JSON.stringify({
      type: "external_account",
      audience: "test",
      subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
      token_url: `${cloud.url}/token`,
      credential_source: { file: fileWith("subject") },
    }),
  );
  const env = {
    AWS_REGION: "eu-west-1",
    ANTHROPIC_BEDROCK_BASE_URL: cloud.url,
    ANTHROPIC_VERTEX_BASE_URL: `${cloud.url}/v1`,
    ANTHROPIC_VERTEX_PROJECT_ID: "acme",
    CLOUD_ML_REGION: "us-east5",
    GOOGLE_APPLICATION_CREDENTIALS: keyFilename,
    ...aws,
  };
  const gateway = await startGateway({ env, config: { providers: { bedrock: {}, ...config?.providers } } });
  const official = {
    bedrock: () =>
      new AnthropicBedrock({
        baseURL: cloud.url,
        awsRegion: "eu-west-1",
        ...(aws.AWS_BEARER_TOKEN_BEDROCK
          ? { apiKey: aws.AWS_BEARER_TOKEN_BEDROCK }
          : { awsAccessKey: ID, awsSecretKey: SECRET, awsSessionToken: SESSION }),
      }),
    vertex: () =>
      new AnthropicVertex({
        baseURL: `${cloud.url}/v1`,
        region: "us-east5",
        projectId: "acme",
        googleAuth: new GoogleAuth({ keyFilename, projectId: "acme" }),
      }),
  };
  const ask = (model, fields, init) => gateway.json("/v1/messages", bodyFor("messages", { model, ...fields }), init);
  const client = new Anthropic({ baseURL: gateway.url, apiKey: "unused", maxRetries: 0 });
  return { cloud, gateway, official, client, ask, keyFilename };
}

const tools = [{ name: "read", description: "Reads a file.", input_schema: { type: "object", properties: {} } }];
const prompt = { system: "Be brief.", messages, tools };
const CALLS = {
  "a request": (client, model) => client.messages.create({ model, max_tokens: 99, ...prompt }),
  "a stream": (client, model) => client.messages.stream({ model, max_tokens: 99, ...prompt }).finalMessage(),
  "a beta": (client, model) =>
    client.beta.messages.create({ model, max_tokens: 99, betas: ["context-1m-2025-08-07"], ...prompt }),
  "a token count": (client, model) => client.messages.countTokens({ model, ...prompt }),
};

function essentials({ url, body, headers }) {
  const counted = body.input?.invokeModel.body;
  return {
    url,
    body: counted ? JSON.parse(atob(counted)) : body,
    headers: ["content-type", "anthropic-version", "x-api-key", "x-amz-security-token"].map((name) => headers[name]),
    // On Bedrock the header only repeats the body's field.
    betas: body.anthropic_beta ?? headers["anthropic-beta"],
    authorization: headers.authorization.replace(/Credential.*/, ""),
  };
}

describe.each([
  { provider: "bedrock", model: OPUS, auth: "keys" },
  { provider: "bedrock", model: OPUS, auth: "a bearer token", aws: { AWS_BEARER_TOKEN_BEDROCK: "test-bearer" } },
  { provider: "bedrock", model: `arn:aws:bedrock:eu-west-1:123:inference-profile/${OPUS}`, auth: "keys and an ARN" },
  { provider: "vertex", model: "claude-opus-5@20260601", auth: "a credentials file" },
])("$provider with $auth", ({ provider, model, aws }) => {
  test.each(Object.keys(CALLS))("sends %s as Anthropic's own SDK does", async (name) => {
    const { cloud, official, client } = await start({ aws });
    const expected = await CALLS[name](official[provider](), model);
    const reply = await CALLS[name](client, `${provider}/${model}`);
    expect(reply.content ?? reply.input_tokens).toEqual(expected.content ?? expected.input_tokens);
    const [theirs, ours] = cloud.requests;
    expect(essentials(ours)).toEqual(essentials(theirs));
    if (provider !== "bedrock" || aws) return;
    for (const sent of [theirs, ours])
      expect(verifySignature(sent, SECRET)).toBe(`${ID} eu-west-1/bedrock/aws4_request`);
  });
});

describe.each([
  { model: `bedrock/${OPUS}`, version: "bedrock-2023-05-31", secret: SESSION },
  { model: "vertex/claude-opus-5", version: "vertex-2023-10-16", secret: GOOGLE_TOKEN },
])("$model", ({ model, version, secret }) => {
  test.each(DIALECTS)("streams to a %s client", async (api) => {
    const { gateway } = await start();
    expect(await gateway.talk(api, { model, stream: true }).say("Hi.")).toMatchObject({ texts: [GREETING] });
    expect((await gateway.turns())[0].cost_usd).toBeGreaterThan(0);
  });

  test("gets its own name for the older API version, and only the betas that it knows", async () => {
    const { cloud, ask, gateway } = await start();
    await ask(model, {}, { headers: { "anthropic-beta": "oauth-2025-04-20, effort-2025-11-24" } });
    expect(cloud.requests[0].body.anthropic_version).toBe(version);
    expect(String(essentials(cloud.requests[0]).betas)).toBe("effort-2025-11-24");
    expect((await gateway.turns())[0].dropped).toEqual(["oauth-2025-04-20"]);
  });

  test("is never sent Anthropic's advisor tool, which the gateway runs", async () => {
    const { cloud, gateway } = await start();
    const fields = { model, tools: [nativeAdvisor(model)], tool_choice: { type: "tool", name: "advisor" } };
    expect(await gateway.talk("messages", fields).say("Hi.")).toMatchObject({ advice: [GREETING] });
    expect(JSON.stringify(cloud.requests)).not.toMatch(/advisor_20260301|advisor-tool|server_tool_use/);
  });

  test("keeps a fetched token out of an error that quotes it", async () => {
    const { cloud, ask } = await start();
    cloud.refuse = (headers) => `Bad request: ${JSON.stringify(headers)}`;
    const { status, body } = await ask(model);
    expect([status, body.error.message]).toEqual([403, expect.stringContaining("[redacted]")]);
    expect(JSON.stringify(body)).not.toContain(secret);
  });
});

describe("bedrock", () => {
  test("asks for the older API version on models before Claude 4.7", async () => {
    const { cloud, client } = await start();
    await CALLS["a request"](client, "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0");
    expect(cloud.requests[0].body.anthropic_version).toBe("bedrock-2023-05-31");
  });

  test("gets a top-level cache mark on the last block", async () => {
    const { cloud, ask } = await start();
    const cache_control = { type: "ephemeral" };
    await ask(`bedrock/${OPUS}`, { messages, cache_control });
    expect(cloud.requests[0].body).not.toHaveProperty("cache_control");
    expect(cloud.requests[0].body.messages[0].content).toEqual([{ type: "text", text: "Hello.", cache_control }]);
  });

  test.each([
    ["throttlingException", 429, 3],
    ["validationException", 400, 1],
    ["modelStreamErrorException", 502, 3],
  ])("reads %s in a stream as a %i, after %i tries", async (exception, status, tries) => {
    const { cloud, ask } = await start();
    cloud.frames = [exceptionFrame(exception, "Not now.")];
    const reply = await ask(`bedrock/${OPUS}`, { stream: true });
    expect(reply).toMatchObject({ status, body: { error: { message: `${exception}: Not now.` } } });
    expect(cloud.requests).toHaveLength(tries);
  });

  test.each([
    ["an exception", exceptionFrame("internalServerException", "Oops.")],
    ["a damaged frame", Buffer.from(FRAMES[3]).fill(0, 40, 44)],
    ["half a frame", FRAMES[3].subarray(0, 30)],
    ["a frame of no length", Buffer.alloc(16)],
  ])("ends the stream in an error when %s follows the text", async (_, last) => {
    const { cloud, client } = await start();
    cloud.frames = [...FRAMES.slice(0, 3), last];
    await expect(CALLS["a stream"](client, `bedrock/${OPUS}`)).rejects.toThrow(Anthropic.APIError);
    expect(cloud.requests).toHaveLength(1);
  });

  test("signs with a profile from the credential chain, and for a second region under a second name", async () => {
    vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", fileWith("[work]\naws_access_key_id=WORK\naws_secret_access_key=shh\n"));
    const config = { providers: { tokyo: { preset: "bedrock", region: "ap-northeast-1" } } };
    const { cloud, ask } = await start({ aws: { AWS_PROFILE: "work" }, config });
    await ask(`tokyo/${OPUS}`);
    expect(verifySignature(cloud.requests[0], "shh")).toBe("WORK ap-northeast-1/bedrock/aws4_request");
  });

  test("keeps a model's name in its place in the URL", async () => {
    const { cloud, ask } = await start();
    expect((await ask("bedrock/..")).status).toBe(400);
    await ask("bedrock/../a?b#c");
    expect(cloud.requests.map(({ url }) => url)).toEqual(["/model/..%2Fa%3Fb%23c/invoke"]);
  });
});

test("says that credentials are missing, and finds them once they are there", async () => {
  const { cloud, ask, keyFilename } = await start();
  const mended = readFileSync(keyFilename);
  rmSync(keyFilename);
  const { status, body } = await ask("vertex/claude-opus-5");
  expect([status, body.error.message]).toEqual([401, expect.stringContaining("could not get Google credentials")]);
  expect(cloud.requests).toEqual([]);
  writeFileSync(keyFilename, mended);
  expect((await ask("vertex/claude-opus-5")).status).toBe(200);
});

test("takes Vertex's project, region and access token from the config", async () => {
  const vertex = { project: "other", region: "europe-west1", api_key: "test-static-token" };
  const { cloud, ask } = await start({ config: { providers: { vertex } } });
  await ask("vertex/claude-opus-5");
  expect(cloud.requests[0]).toMatchObject({
    url: "/v1/projects/other/locations/europe-west1/publishers/anthropic/models/claude-opus-5:rawPredict",
    headers: { authorization: "Bearer test-static-token" },
  });
});
