import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { withConfigFile } from "../../src/config/file.ts";
import { Engine } from "../../src/engine/engine.ts";
import { workspace } from "../support/cli.js";
import { ADDRESS, examplesIn, patternOf, ROOT } from "../support/docs.js";
import { ADMIN_TOKEN, startGateway } from "../support/gateway.js";

const ADVICE = "Find out what is there";

const named = (examples) => examples.map((example) => [example.place, example]);

describe("curl", () => {
  // The tutorial's steps build on each other, so it has a test of its own.
  const examples = examplesIn("sh").filter(
    ({ code, place }) => code.startsWith("curl ") && !place.includes("tutorial"),
  );

  const shortened = (_, value) => (typeof value === "string" ? expect.stringMatching(`^${patternOf(value)}$`) : value);

  test.each(named(examples))("%s gets its answer", async (_, { code, next }) => {
    const { url } = await startGateway({ config: { agents: { tidy: { model: "demo/executor" } } } });
    const { launch } = workspace(undefined, { CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN });
    const { out } = await launch("sh", ["-c", code.replaceAll(ADDRESS, url)]).exited;
    const answer = JSON.parse(out);
    if (next?.language === "json") expect(answer).toMatchObject(JSON.parse(next.code, shortened));
    else expect(answer.error ?? undefined).toBeUndefined();
    if (code.includes("demo/advisor")) expect(out).toContain(ADVICE);
  });
});

describe("TypeScript", () => {
  /** A folder in which the built package is installed. */
  function project() {
    const space = workspace();
    const installed = join(space.folder, "node_modules");
    mkdirSync(installed);
    symlinkSync(ROOT, join(installed, "conferee"));
    for (const name of ["zod", "@anthropic-ai", "@types"])
      symlinkSync(join(ROOT, "node_modules", name), join(installed, name));
    return space;
  }

  test.each(named(examplesIn("ts")))("%s runs, and exits by itself", async (_, { code }) => {
    const { folder, launch } = project();
    writeFileSync(
      join(folder, "example.mjs"),
      ts.transpile(code, { module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ESNext }),
    );
    const out = code.includes("demo/advisor") ? expect.stringContaining("The advisor gave me three steps") : "";
    expect(await launch(process.execPath, ["example.mjs"]).exited).toEqual({ code: 0, out, err: "" });
  });

  test("every example fits the package's types", { timeout: 120_000 }, async () => {
    const { folder, launch } = project();
    const files = examplesIn("ts", "js").map(({ place, code }) => {
      const file = `${place.replace(/\W/g, "-")}.mts`;
      writeFileSync(join(folder, file), code);
      return file;
    });
    const flags = "--noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node".split(" ");
    const checking = launch(join(ROOT, "node_modules/.bin/tsc"), [...flags, ...files]);
    expect(await checking.exited).toEqual({ code: 0, out: "", err: "" });
  });
});

describe("YAML", () => {
  const env = {
    ANTHROPIC_API_KEY: "unused",
    OPENAI_API_KEY: "unused",
    LOCAL_KEY: "unused",
    GROQ_1: "unused-1",
    GROQ_2: "unused-2",
    LOCAL_HOST: "127.0.0.1",
    DATABASE_URL: "postgres://127.0.0.1:1/unused",
    WEBHOOK_SECRET: "sixteen-characters",
  };

  // A list is a file of tasks for eval.
  const examples = examplesIn("yaml").filter(({ code }) => !/^- /m.test(code));

  test.each(named(examples))("%s is a config that an engine takes", async (_, { code }) => {
    const file = join(workspace(code).folder, "conferee.yaml");
    const engine = withConfigFile(file, env, (config) => new Engine({ ...config, data_dir: ":memory:" }, { env }));
    await expect(engine.close()).resolves.toBeUndefined();
  });
});
