import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { setup } from "../../src/cli/commands/setup.ts";
import { scratchFolder } from "../support/gateway.js";

const coder = { executor: "up/small" };

async function printed(client, { routes = { coder }, ...options } = {}) {
  const config = join(scratchFolder(), "conferee.yaml");
  const providers = { up: { dialect: "chat", base_url: "http://127.0.0.1:1/v1" } };
  const models = { "up/small": { context_window: 64_000 }, "up/tiny": { context_window: 32_000, max_output: 4096 } };
  writeFileSync(config, JSON.stringify({ data_dir: "data", providers, models, routes }));
  const [out, warning] = ["log", "error"].map((method) => vi.spyOn(console, method).mockImplementation(() => {}));
  onTestFinished(() => vi.restoreAllMocks());
  await setup(client, { config, ...options });
  return { text: out.mock.lastCall[0], warning: warning.mock.lastCall?.[0] };
}

/** The variables and arguments that the printed command gives the client. */
async function launched(client, options, env) {
  const folder = scratchFolder();
  writeFileSync(join(folder, client), '#!/bin/sh\n/usr/bin/env\nprintf "%s\\n" "$@"', { mode: 0o755 });
  const { text } = await printed(client, options);
  return execFileSync("/bin/sh", ["-c", text], { env: { PATH: folder, ...env }, encoding: "utf8" });
}

test.each([
  ["claude", "ANTHROPIC_BASE_URL=<url>\n", "CLAUDE_CODE_MAX_CONTEXT_TOKENS=64000\n"],
  ["codex", 'base_url="<url>/v1"\n', "model_context_window=64000\n"],
  ["opencode", '"baseURL": "<url>/v1"', '"context": 64000'],
])("%s gets an awkward address and key intact, and the context size", async (client, address, context) => {
  const [url, key] = ["https://example.com/it's$HOME;(a)", "a key's $value"];
  const given = await launched(client, { url: `${url}/v1/` }, { CONFEREE_API_KEY: key });
  for (const expected of [address.replace("<url>", () => url), context, `=${key}\n`]) expect(given).toContain(expected);
});

test("Claude Code doesn't get the user's Anthropic key", async () => {
  expect(await launched("claude", {}, { ANTHROPIC_API_KEY: "own-key" })).not.toContain("own-key");
});

test("the sizes are those of the smallest fallback", async () => {
  const { text } = await printed("claude", { routes: { coder: { ...coder, fallbacks: ["up/tiny"] } } });
  expect(text).toMatch(/CONTEXT_TOKENS=32000 .*OUTPUT_TOKENS=4096 /s);
});

test("an unknown context size is left out, with a warning that says what to set", async () => {
  const { text, warning } = await printed("codex", { routes: { coder: { executor: "up/unheard-of" } } });
  expect(text).not.toContain("context");
  expect(warning).toContain("models.up/unheard-of.context_window");
});

test("the SDK settings are a module for the chosen route at the usual address", async () => {
  const { text } = await printed("sdk", { routes: { other: coder, coder }, route: "coder" });
  expect(await import(`data:text/javascript,${encodeURIComponent(text)}`)).toMatchObject({
    model: "coder",
    contextWindow: 64_000,
    openai: { baseURL: "http://127.0.0.1:4141/v1" },
    anthropic: { baseURL: "http://127.0.0.1:4141" },
  });
});

test.each([
  ["vim", {}, "claude, codex, opencode, sdk"],
  ["codex", { routes: {} }, "no route yet. Run conferee init"],
  ["codex", { routes: { a: coder, b: coder } }, "several routes. Give --route one of: a, b"],
  ["codex", { route: "typo" }, 'no route "typo"'],
  ["codex", { url: "localhost:4141" }, "--url"],
  ["codex", { url: "http://me:secret@localhost" }, "--url"],
])("%s with %j is refused", async (client, options, message) => {
  await expect(printed(client, options)).rejects.toThrow(message);
});
