// Loading several hundred small modules takes most of the gateway's start-up, so the command is bundled.
import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/**
 * What only the command uses is a dev dependency, and always bundled. These are the library's too, and every start
 * needs them. Its other dependencies load on first use, or have native code.
 */
const BUNDLED = ["kysely", "picomatch", "undici", "yaml", "zod"];
/** Parts of Fastify that it loads only for features that we don't use. */
const UNUSED = ["@fastify/ajv-compiler", "@fastify/fast-json-stringify-compiler", "light-my-request"];

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const { metafile } = await build({
  entryPoints: ["src/cli/main.ts"],
  outdir: "dist/cli",
  bundle: true,
  splitting: true,
  metafile: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys(dependencies)
    .filter((name) => !BUNDLED.includes(name))
    .concat(UNUSED),
  // Less text is quicker to parse, and stays in memory. Names are kept for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  // The CommonJS among them expects a `require`.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});
chmodSync("dist/cli/main.js", 0o755);

const folders = new Set(
  Object.keys(metafile.inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
);
const licences = [...folders].sort().map((folder) => {
  const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`# ${name} (${license})`, ...files.map((file) => readFileSync(join(folder, file), "utf8"))].join("\n\n");
});
writeFileSync("dist/cli/LICENSES.txt", licences.join("\n\n"));
