import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withConfigFile } from "../../src/config/file.ts";
import { Engine } from "../../src/engine/engine.ts";
import { scratchFolder } from "../support/gateway.js";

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
  ["a missing field", "routes:\n  coder: { advisors: [] }", /line 2: routes\.coder\.executor: required$/],
  ["a name for a list", `${ROUTE}    advisors: demo/advisor`, /line 4: .*expected a list; put it in/],
  ["a name for an advisor", `${ROUTE}    advisors: [demo/advisor]`, /line 4: .*expected \{ field: value \}; .*model/],
  ["yes for true", `${ROUTE}    show_advice: yes`, /line 4: .*expected true or false$/],
  ["a list of routes", "routes:\n  - coder: { executor: demo/executor }", /line 1: routes: .*no dash before a name/],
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
  ["checkpoints with no advisor", `${ROUTE}    checkpoints: { done: true }`, /line 4: .*add one under advisors/],
  [
    "checkpoints with an advisor that isn't shown the transcript",
    `${ROUTE}    checkpoints: { done: true }\n    advisors: [{ model: demo/advisor, forward_transcript: false }]`,
    /line 4: .*forward_transcript/,
  ],
  ["an unknown tool server", `${ROUTE}    advisors: [{ mcp_servers: [db] }]`, /line 4: .*no db under mcp_servers/],
  [
    "a provider with no dialect",
    "providers:\n  own:\n    base_url: http://127.0.0.1:1",
    /line 2: providers\.own\.dialect/,
  ],
  ["an unset variable", `providers:\n  openai:\n    api_key: ${variable("KEY")}`, /line 3: .*KEY is not set/],
  ["a variable with a default", `data_dir: ${variable("DIR:-data")}`, /line 1: data_dir: .*only a name/],
  ["a decimal comma", `${ROUTE}    budget: { usd: 1,5 }`, /line 4: routes\.coder\.budget\.5: unknown field/],
  ["no space after a colon", `${ROUTE}    budget: { usd:2 }`, /line 4: .*usd:2: unknown field/],
  ["an empty number", `${ROUTE}    budget: { usd: "" }`, /line 4: .*expected number/],
  ["off for false", `${ROUTE}    guidance: off`, /line 4: .*expected true, false/],
  ["a mistyped inner field", `${ROUTE}    advisors: [{ reasoning: { efort: low } }]`, /efort: unknown field; .*effort/],
  ["a no-break space", `data_dir:\u00a0data\n${ROUTE}`, /line 1: .*no-break space/],
  ["a Markdown fence", `\`\`\`yaml\n${ROUTE}\`\`\``, /line 1: .*Markdown fence/],
  ["a route for an executor", "routes: { coder: { executor: coder } }", /line 1: .*these providers: demo\.$/],
  ["a tab", "limits:\n\trounds: 3", /line 2: not valid YAML \(Tabs/],
  ["a second document", `---\n${ROUTE}---\n`, /line 5: --- starts a second YAML document/],
  ["an open quote", 'data_dir: "a', /line 1: not valid YAML \(Missing closing quote\)/],
  ["a repeated field", "data_dir: a\ndata_dir: b", /line 2: not valid YAML \(Map keys must be unique/],
  ["text that is not UTF-8", Buffer.from("\ufeffdata_dir: a", "utf16le"), /as UTF-8/],
])("%s is reported with its place", (_, text, message) => {
  expect(() => load(text)).toThrow(message);
});

test("a syntax error doesn't quote the key on its line", () => {
  expect(() => load('providers:\n  openai:\n    api_key: "sk-very-secret')).toThrow(/^(?!.*very-secret).*line 3/);
});

test.each(["\r\n", "\r"])("a BOM, %j, empty lines and empty sections change nothing", (lineBreak) => {
  const messy = `\ufeff# Mine\n\n${ROUTE}    fallbacks:\n\nmodels:\n`.replaceAll("\n", lineBreak);
  expect(load(messy).config).toEqual(load(ROUTE).config);
});

test("variables are filled in, and paths are relative to the file", () => {
  const { folder, config } = load(`data_dir: ./${variable("NAME")}`, { NAME: "state" });
  expect(config.data_dir).toBe(join(folder, "state"));
});

test("a field decides whether its value is a number, a switch or text", () => {
  const text = `limits: { rounds: "3", tools: 1e2 }
content: { days: "${variable("DAYS")}", store: "${variable("STORE")}" }
providers: { openai: { api_key: 0123 } }
mcp_servers: { db: { command: db, args: [1.10, 007] } }`;
  expect(load(text, { DAYS: "0.5", STORE: "false" }).config).toMatchObject({
    limits: { rounds: 3, tools: 100 },
    content: { days: 0.5, store: false },
    providers: { openai: { api_key: "0123" } },
    mcp_servers: { db: { args: ["1.10", "007"] } },
  });
});

test("~ is the home in a server's command, and stays in its arguments, which may be for another machine", () => {
  const { config } = load(
    "mcp_servers:\n  own: { command: ~/bin/db }\n  far: { command: ssh, args: [host, ~/bin/db] }",
  );
  expect(config.mcp_servers).toMatchObject({
    own: { command: `${homedir()}/bin/db` },
    far: { command: "ssh", args: ["host", "~/bin/db"] },
  });
});
