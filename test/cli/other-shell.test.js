import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workspace } from "../support/cli.js";

const variable = (name) => `\${${name}}`;

/** Nothing that this config needs for serving is set. */
const CONFIG = {
  providers: {
    own: { dialect: "chat", base_url: variable("OWN_URL"), api_key: variable("OWN_KEY") },
    bedrock: {},
    vertex: { project: variable("PROJECT") },
  },
  models: { "own/small": { context_window: 64_000 } },
  routes: {
    coder: {
      executor: "claude-haiku-4-5",
      fallbacks: ["own/small", "azure/gpt-5", "vertex/claude-haiku-4-5"],
      advisors: [{ model: "openai/gpt-5" }],
      checkpoints: { done: true },
    },
  },
  mcp_servers: { db: { command: "db", env: { TOKEN: variable("DB_TOKEN") } } },
  agents: { dba: { model: "coder", mcp_servers: ["db"] } },
};

test.each([
  ["setup claude", "CLAUDE_CODE_MAX_CONTEXT_TOKENS=64000"],
  ["console", "#code="],
  ["usage", "No turns match."],
  ["keys create me", "cfk_"],
  ["runs list --json", '"data": []'],
])("%s works in a shell without the gateway's keys", async (command, printed) => {
  const result = await workspace(CONFIG).run(...command.split(" "));
  expect(result).toMatchObject({ code: 0, out: expect.stringContaining(printed) });
});

test("a mistyped data_dir is still refused, so that no key goes to the wrong store", async () => {
  const result = await workspace({ ...CONFIG, datadir: "data" }).run("keys", "create", "me");
  expect(result).toMatchObject({ code: 1, err: expect.stringContaining("datadir: unknown field") });
});

test("an empty --config, as from a variable that isn't set, doesn't send a key to the default store", async () => {
  const result = await workspace({ data_dir: "data" }).run("keys", "create", "me", "--config", "");
  expect(result).toMatchObject({ code: 1, out: "", err: expect.stringContaining("Expected a file's path") });
});

test("conferee.yml is read too, and init doesn't shadow it", async () => {
  const { folder, run } = workspace(CONFIG);
  renameSync(join(folder, "conferee.yaml"), join(folder, "conferee.yml"));
  expect((await run("setup", "claude")).out).toContain("--model=coder");
  expect((await run("init")).err).toContain("conferee.yml: it exists already");
});
