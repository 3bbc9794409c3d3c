import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { proxyBypass } from "../../src/cli/gateway/proxy-bypass.ts";
import { coder } from "../support/agents.js";
import { until, workspace } from "../support/cli.js";
import { scratchFolder, startGateway } from "../support/gateway.js";

const DEMO = {
  data_dir: "data",
  routes: { coder: { executor: "demo/executor", advisors: [{ model: "demo/advisor" }] } },
};

/** Stands in for Claude Code. It asks one question, runs the status line, and prints what it found. */
const CLAUDE = `
const { execSync } = require("node:child_process");
const { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: key, ANTHROPIC_API_KEY: ownKey } = process.env;
const args = process.argv.slice(2);
const file = args[args.indexOf("--settings") + 1];
const settings = JSON.parse(require("node:fs").readFileSync(file));
const ask = (key) => fetch(url + "/v1/messages", {
  method: "POST",
  headers: { authorization: "Bearer " + key, "x-claude-code-session-id": "s", "x-claude-code-request-class": "main" },
  body: JSON.stringify({ model: "coder", messages: [{ role: "user", content: "Hi." }] }),
}).then((response) => response.status);
if (args.includes("wait")) { console.log("waiting"); setInterval(() => {}, 1000); }
else Promise.all([ask(key), ask("guess")]).then((statuses) => {
  const line = () => String(execSync(settings.statusLine.command, { input: '{"session_id":"s"}' }));
  let shown = line();
  for (let tries = 0; args.includes("own") && !shown.includes("mine") && tries < 50; tries += 1) shown = line();
  console.log(JSON.stringify({ url, key, ownKey, args, file, settings, statuses, shown }));
  process.exit(7);
});`;

function withClaude(config, variables, script = CLAUDE) {
  const bin = scratchFolder();
  writeFileSync(join(bin, "claude"), `#!${process.execPath}\n${script}`, { mode: 0o755 });
  return workspace(config, { PATH: bin, ...variables });
}

test("serves an agent alone, keeps its settings and status line, and leaves nothing behind", async () => {
  const { run, folder } = withClaude(DEMO, { ANTHROPIC_API_KEY: "own-key" });
  mkdirSync(join(folder, ".claude"));
  writeFileSync(join(folder, ".claude/settings.json"), '\ufeff{"statusLine":{"type":"command","command":"echo mine"}}');
  const theirs = '{"theme":"light","env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:9","EDITOR":"vi"}}';
  const { code, out, err } = await run("claude", "--config", "conferee.yaml", "--", "--settings", theirs, "-p", "own");
  const { url, key, ownKey, args, file, settings, statuses, shown } = JSON.parse(out);
  expect([code, statuses, ownKey, args.slice(-2)]).toEqual([7, [200, 401], "", ["-p", "own"]]);
  expect(err).toContain("coder is demo/executor, advised by demo/advisor");
  expect(settings).toMatchObject({ theme: "light", env: { ANTHROPIC_BASE_URL: url, EDITOR: "vi" } });
  expect(shown).toMatch(/^mine\ncoder · .*\nAdvice on the executor's question/);
  expect(JSON.stringify([args, settings])).not.toContain(key);
  expect(existsSync(file)).toBe(false);
  await expect(fetch(url)).rejects.toThrow();
});

test("keeps the agent's requests to a local gateway from a proxy, as setup does", async () => {
  const variables = { HTTPS_PROXY: "http://127.0.0.1:9", no_proxy: ".corp.test" };
  const { run } = withClaude(DEMO, variables, "console.log(process.env.NO_PROXY, process.env.no_proxy)");
  expect((await run("claude", "--config", "conferee.yaml")).out).toBe(".corp.test,127.0.0.1 .corp.test,127.0.0.1\n");
  expect((await run("setup", "codex")).out).toContain("NO_PROXY='.corp.test,127.0.0.1'");
});

test.each([
  ["http://127.0.0.1:4141", {}, {}],
  ["https://gateway.test", { http_proxy: "proxy" }, {}],
  ["http://localhost:4141", { ALL_PROXY: "proxy" }, { NO_PROXY: "localhost", no_proxy: "localhost" }],
  ["http://localhost:4141", { http_proxy: "proxy", NO_PROXY: "*" }, { NO_PROXY: "*", no_proxy: "*" }],
])("the way to %s with %j needs %j", (url, env, expected) => expect(proxyBypass(url, env)).toEqual(expected));

test("passes a signal on, and exits as a shell would", async () => {
  const running = withClaude(DEMO).start("claude", "--config", "conferee.yaml", "wait");
  await until(() => running.out.includes("waiting"));
  running.child.kill("SIGTERM");
  expect((await running.exited).code).toBe(143);
});

test("with --url and no config, it and setup ask that gateway", async () => {
  const config = coder();
  config.models["chat/small"].context_window = 64_000;
  const { url, admin } = await startGateway({ config });
  const { key } = (await admin("/keys", { name: "me", models: ["coder"] })).body;
  const { run } = withClaude(undefined, { CONFEREE_API_KEY: key });
  const { settings, args, statuses } = JSON.parse((await run("claude", "--url", url)).out);
  expect([statuses[0], settings.env.CLAUDE_CODE_MAX_CONTEXT_TOKENS]).toEqual([200, "64000"]);
  expect(JSON.parse(args.at(-1)).modelPricing.overrides).toMatchObject({
    coder: { input: 1 },
    "messages/big": { input: 5 },
  });
  expect((await run("setup", "codex", "--url", url)).out).toContain("model_context_window=64000");
  expect((await withClaude().run("claude", "--url", url)).err).toContain("needs a key; set CONFEREE_API_KEY");
});

test("with no config it takes the pair that init would write, and without a key or the agent says what to do", async () => {
  const launch = (variables, agent = "claude") => withClaude(undefined, variables, "").run(agent, "--route", "coder");
  const [keyed, keyless, missing] = await Promise.all([
    launch({ OPENAI_API_KEY: "unused", OPENAI_BASE_URL: "http://127.0.0.1:9/v1" }),
    launch(),
    launch({}, "codex"),
  ]);
  expect(keyed).toMatchObject({
    code: 0,
    err: expect.stringMatching(/openai\/.*advised by.*conferee init would write/),
  });
  expect(keyless).toMatchObject({ code: 1, err: expect.stringMatching(/^conferee: Set a provider's API key.*\n$/) });
  expect(missing).toMatchObject({
    code: 1,
    err: expect.stringMatching(/^conferee: .*npm install -g @openai\/codex\n$/),
  });
});
