import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withConfigFile } from "../src/engine/config-file.ts";
import { Engine } from "../src/engine/engine.ts";
import { scratchFolder } from "./support/gateway.js";

const variable = (name) => `$\{${name}}`;

function load(text, env = {}) {
  const folder = scratchFolder();
  const file = join(folder, "conferee.yaml");
  writeFileSync(file, text);
  const engine = withConfigFile(file, env, (config) => new Engine(config, { env }));
  engine.close();
  return { folder, config: engine.config };
}

const ROUTE = "routes:\n  coder:\n    executor: demo/executor\n";

test.each([
  ["a mistyped field", `${ROUTE}    advisers: []`, /line 4: routes\.coder\.advisers: unknown field; .*advisors/],
  ["another letter case", "Routes: {}", /line 1: Routes: unknown field; .*routes/],
  [
    "a wrong type",
    `${ROUTE}    advisors:\n      - max_uses: many`,
    /line 5: routes\.coder\.advisors\.0\.max_uses: expected/,
  ],
  [
    "an unknown advisor",
    `${ROUTE}    advisors:\n      - model: claude-opus-5`,
    /line 5: .*model: Unknown model.*ANTHROPIC_API_KEY/,
  ],
  [
    "clashing names",
    `${ROUTE}    advisors: [{ name: a b }, { name: A-b }]`,
    /line 4: routes\.coder\.advisors: .*clashes/,
  ],
  ["checkpoints with no advisor", `${ROUTE}    checkpoints: { done: true }`, /line 4: .*forward_transcript/],
  ["an unknown tool server", `${ROUTE}    advisors: [{ mcp_servers: [db] }]`, /line 4: .*no db under mcp_servers/],
  [
    "a provider with no dialect",
    "providers:\n  own:\n    base_url: http://127.0.0.1:1",
    /line 2: providers\.own\.dialect/,
  ],
  ["an unset variable", `providers:\n  openai:\n    api_key: ${variable("KEY")}`, /line 3: .*KEY is not set/],
  ["a tab", "limits:\n\trounds: 3", /line 2: not valid YAML \(Tabs/],
  ["a repeated field", "data_dir: a\ndata_dir: b", /line 2: not valid YAML \(Map keys must be unique/],
  ["text that is not UTF-8", Buffer.from("\ufeffdata_dir: a", "utf16le"), /as UTF-8/],
])("%s is reported with its place", (_, text, message) => {
  expect(() => load(text)).toThrow(message);
});

test("a syntax error doesn't quote the key on its line", () => {
  expect(() => load('providers:\n  openai:\n    api_key: "sk-very-secret')).toThrow(/^(?!.*very-secret).*line 3/);
});

test("a BOM, CRLF, empty lines and empty sections change nothing", () => {
  const messy = `\ufeff# Mine\n\n${ROUTE}    fallbacks:\n\nmodels:\n`.replaceAll("\n", "\r\n");
  expect(load(messy).config).toEqual(load(ROUTE).config);
});

test("variables are filled in, and paths are relative to the file", () => {
  const { folder, config } = load(`data_dir: ./${variable("NAME")}`, { NAME: "state" });
  expect(config.data_dir).toBe(join(folder, "state"));
});
