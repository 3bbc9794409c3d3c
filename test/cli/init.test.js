import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { DESCRIPTIONS } from "../../src/config/descriptions.ts";
import { withConfigFile } from "../../src/config/file.ts";
import { configJsonSchema } from "../../src/config/json-schema.ts";
import { starterConfig } from "../../src/config/starter.ts";
import { Engine } from "../../src/engine/engine.ts";
import { STARTING_PAIRS } from "../../src/models/pairs.ts";
import { PRESETS } from "../../src/models/presets.ts";
import { workspace } from "../support/cli.js";

const schema = JSON.parse(JSON.stringify(configJsonSchema()));
const validate = new AjvJsonSchemaValidator().getValidator(schema);
const variable = (name) => `$\{${name}}`;

async function load(text, env) {
  const file = join(workspace(text).folder, "conferee.yaml");
  const engine = withConfigFile(file, env, (config) => new Engine({ ...config, data_dir: ":memory:" }, { env }));
  await engine.close();
  return engine;
}

test("init writes a route for the key that is set, but not the key, and never overwrites", async () => {
  const { folder, run } = workspace(undefined, { OPENAI_API_KEY: "sk-kept-out" });
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const { code, out } = await run("init");
  expect(code).toBe(0);
  const text = read("conferee.yaml");
  expect(parse(text).routes.coder.executor).toMatch(/^openai\//);
  expect(text + out).not.toContain("kept-out");
  expect(JSON.parse(read(/\$schema=(.*)/.exec(text)[1]))).toEqual(schema);

  writeFileSync(join(folder, "conferee.yaml"), "# Mine");
  expect(await run("init")).toMatchObject({ code: 1, err: expect.stringContaining("exists already") });
  expect(read("conferee.yaml")).toBe("# Mine");
});

test.each(Object.keys(STARTING_PAIRS))("the first config for %s loads, with the advisor the dearer", async (name) => {
  const { text, executor, advisor } = starterConfig([name], "schema.json");
  const { catalog } = await load(text, { [PRESETS[name].variables[0]]: "test" });
  const cost = (model) => catalog.get(model).listing.costOf({ input: 1000, output: 1000, cacheRead: 0, cacheWrite: 0 });
  expect(cost(advisor)).toBeGreaterThan(cost(executor));
});

test.each([[[]], [["ollama"]]])("with the providers %j the route is on the demo models", async (found) => {
  const { routes } = await load(starterConfig(found, "schema.json").text, {});
  expect(routes.get("coder").executor).toBe("demo/executor");
});

test("the commented examples are valid once the marks are removed", async () => {
  const text = starterConfig([], "schema.json").text.replace(/^# (?= |[a-z_]+:)/gm, "");
  expect(Object.keys(parse(text))).toEqual(["routes", "providers", "models", "data_dir", "content"]);
  expect(validate(parse(text)).errorMessage).toBeUndefined();
  expect((await load(text, { LOCAL_KEY: "test" })).catalog.find("local/big")).toBeDefined();
});

test("every field has a description, and every description a field", () => {
  const pathsIn = (node, at) =>
    [
      Object.entries(node.properties ?? {}).map(([name, field]) => [at + name, pathsIn(field, `${at}${name}.`)]),
      [node.items, node.additionalProperties, ...(node.anyOf ?? [])].map((inner) => (inner ? pathsIn(inner, at) : [])),
    ].flat(3);
  expect(pathsIn(schema, "").sort()).toEqual(["$schema", ...Object.keys(DESCRIPTIONS)].sort());
  expect(schema.properties.limits.properties.rounds).toMatchObject({ description: expect.any(String), default: 16 });
});

test.each([
  [{ $schema: "conferee.schema.json" }, true],
  [{ database_url: variable("DATABASE") }, true],
  [{ providers: { own: { dialect: "chat", base_url: variable("URL") }, ollama: null }, routes: null }, true],
  [{ mcp_servers: { db: { command: "db", args: ["--port", 80] } } }, true],
  [{ limits: { rounds: variable("ROUNDS") } }, true],
  [{ limits: { rounds: "many" } }, false],
  [{ database_url: "mysql://db" }, false],
  [{ providers: { own: { dialect: "soap" } } }, false],
  [{ routes: { coder: { executor: "demo/executor", advisers: [] } } }, false],
  [{ limits: { rounds: 0 } }, false],
])("the schema and the loader agree on %j", async (config, valid) => {
  const loading = load(config, {
    ROUNDS: "3",
    DATABASE: "postgres://127.0.0.1/unused",
    URL: "http://127.0.0.1/unused",
  });
  expect([validate(config).valid, await loading.then(Boolean, () => false)]).toEqual([valid, valid]);
});
