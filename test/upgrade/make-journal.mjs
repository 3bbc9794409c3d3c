// Has a built copy of a release play the journal scene, and saves the journal that it wrote as a fixture.
// Usage: node test/upgrade/make-journal.mjs RELEASE_FOLDER
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import Database from "libsql";
import { agentOptions, models } from "./journal-scene.js";

const release = resolve(process.argv[2]);
const { version, exports } = JSON.parse(readFileSync(join(release, "package.json"), "utf8"));
const { createAgent } = await import(join(release, exports["."]));
const { startScriptedProvider } = await import(join(release, exports["./testing"]));

const upstream = await startScriptedProvider(models);
const folder = mkdtempSync(join(tmpdir(), "conferee-"));
const agent = createAgent(
  agentOptions(upstream, folder, (table) => `Dropped ${table}.`),
  { env: {} },
);
await agent.run("Tidy up.");
await Promise.all([agent.close(), upstream.close()]);

const db = new Database(
  join(
    folder,
    readdirSync(folder).find((name) => name.endsWith(".db")),
  ),
);
const [run] = db.prepare("SELECT * FROM runs").all();
const entries = db.prepare("SELECT entry FROM journal ORDER BY seq").raw().all().flat();
writeFileSync(
  new URL(`fixtures/${version}-journal.jsonl`, import.meta.url),
  `${[JSON.stringify(run), ...entries].join("\n")}\n`,
);
db.close();
rmSync(folder, { recursive: true });
