import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { diagnose } from "../../src/cli/diagnose.ts";
import { parseConfig } from "../../src/config/config.ts";
import { Engine } from "../../src/engine/engine.ts";
import { workspace } from "../support/cli.js";
import { providersOf, scratchFolder, startUpstream } from "../support/gateway.js";

const price = { input: 1, output: 5 };
const coder = { executor: "chat/small", fallbacks: ["responses/small"], advisors: [{ model: "messages/big" }] };
const configOf = (upstream, more) => ({
  providers: providersOf(upstream),
  models: { small: { price }, big: { price } },
  routes: { coder, again: coder },
  ...more,
});

async function findings(upstream, more) {
  const engine = new Engine(parseConfig({ data_dir: ":memory:", ...configOf(upstream, more) }), { env: {} });
  onTestFinished(() => engine.close());
  return Object.fromEntries((await diagnose(engine)).map((finding) => [finding.subject, finding]));
}

test("a sound config passes, at one small request for each model", async () => {
  const upstream = await startUpstream();
  const { code, out } = await workspace(configOf(upstream)).run("doctor");
  expect({ code, out }).toEqual({ code: 0, out: expect.stringMatching(/ok +messages\/big.*No problems found/s) });
  const sent = upstream.requests.map(({ dialect, tools, body }) => [
    dialect,
    tools.length,
    body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens,
  ]);
  expect(sent.sort()).toEqual([
    ["chat", 1, 16],
    ["messages", 0, 16],
    ["responses", 1, 16],
  ]);
});

test("a mistake in the file is a finding, and a failure", async () => {
  const { code, out } = await workspace("routs: {}").run("doctor", "--json");
  expect(code).toBe(1);
  expect(JSON.parse(out)).toMatchObject({
    ok: false,
    findings: [{ detail: expect.stringContaining("line 1: routs") }],
  });
});

test.each([
  [{ status: 401 }, "providers.chat.api_key"],
  [{ status: 404 }, "name in routes.coder and routes.again"],
  [{ status: 429 }, "credit"],
  [{ status: 400 }, "takes tools"],
  [{ status: 503 }, "Try again later"],
  [{ json: "<html>" }, "providers.chat.base_url"],
])("a model that answers %j is a problem, though its fallback works", async (reply, fix) => {
  const found = await findings(await startUpstream({ small: (seen) => (seen.dialect === "chat" ? reply : "OK") }));
  expect(found["chat/small"]).toMatchObject({ status: "problem", fix: expect.stringContaining(fix) });
  expect(found["responses/small"].status).toBe("ok");
});

test("a broken store or MCP server hides nothing else", async () => {
  const file = join(scratchFolder(), "file");
  writeFileSync(file, "");
  const works = {
    command: process.execPath,
    args: [fileURLToPath(new URL("../support/tool-server.js", import.meta.url))],
  };
  const found = await findings(await startUpstream(), {
    data_dir: file,
    mcp_servers: { works, missing: { command: join(file, "nothing") } },
    agents: { tidy: { model: "coder", planner: "chat/big" } },
    models: { small: { price } },
  });
  expect(Object.fromEntries(Object.values(found).map(({ subject, status }) => [subject, status]))).toEqual({
    store: "problem",
    "chat/small": "ok",
    "responses/small": "ok",
    "messages/big": "warning",
    "chat/big": "warning",
    "MCP server works": "ok",
    "MCP server missing": "problem",
  });
});

test("a 404 is put down to an address with no version first, and never to the demo's address", async () => {
  const upstream = await startUpstream({ small: () => ({ status: 404 }) });
  const found = await findings(upstream, {
    providers: { bare: { dialect: "chat", base_url: `${upstream.url}/chat` }, usual: upstream.config("chat") },
    routes: { coder: { executor: "bare/small", fallbacks: ["usual/small", "demo/executer"] } },
  });
  expect(found["bare/small"].fix).toMatch(/^Check providers.bare.base_url, .* \/v1/);
  expect(found["usual/small"].fix).toBe("Check the model's name in routes.coder, then providers.usual.base_url.");
  expect(found["demo/executer"].fix).toBe("Check the model's name in routes.coder.");
});
