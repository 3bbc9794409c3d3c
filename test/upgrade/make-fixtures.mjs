// Has a built checkout of a release write each fixture, and saves its store beside what its clients were told.
// Usage: node test/upgrade/make-fixtures.mjs CHECKOUT URL_OF_AN_EMPTY_POSTGRES_DATABASE
// A release's fixtures are made once. They never change, since users' data doesn't.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { converse } from "../support/clients.js";
import { ADMIN_TOKEN, callerOf, configFor, EVAL, models, TASKS } from "./scene.js";

const [checkout, databaseUrl] = [resolve(process.argv[2]), process.argv[3]];
const cli = join(checkout, "dist/cli/main.js");
const { version } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
const { startScriptedProvider } = await import(join(checkout, "dist/testing/index.js"));

function dumpSqlite(folder) {
  const database = new Database(join(folder, "conferee.db"));
  const all = (query) => database.prepare(query).all();
  const schema = all("select type, name, sql from sqlite_master where sql is not null");
  const inserts = (table) => {
    const values = all(`pragma table_info(${table})`).map(({ name }) => `quote("${name}")`);
    const rows = all(`select ${values.join(" || ', ' || ")} as row from ${table}`);
    return rows.map(({ row }) => `INSERT INTO ${table} VALUES (${row});`);
  };
  return schema.flatMap(({ type, name, sql }) => [`${sql};`, ...(type === "table" ? inserts(name) : [])]).join("\n");
}

const dumpPostgres = () =>
  String(execFileSync("pg_dump", ["--inserts", "--no-owner", databaseUrl])).replace(/^(--.*|\\.*|)\n/gm, "");

async function useGateway(url) {
  const admin = callerOf(`${url}/admin`, ADMIN_TOKEN);
  const revoked = await admin("/keys", { name: "former" });
  await fetch(`${url}/admin/keys/${revoked.id}`, {
    method: "DELETE",
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });
  const { key } = await admin("/keys", { name: "team", budget_usd: 50, rpm: 600, models: ["coder", "local/*"] });
  const client = callerOf(`${url}/v1`, key);

  const calling = converse("chat", { baseURL: url }, { key, model: "coder", tools: ["read"] });
  await calling.say("Write the migration.");
  const talking = converse("messages", { baseURL: url }, { key, model: "coder", system: "Be brief." });
  await talking.say("Make the report faster.");
  const first = await client("/responses", { model: "coder", input: "Speed up the import." });
  const second = await client("/responses", { model: "coder", input: "And then?", previous_response_id: first.id });
  let run = await client("/runs", { agent: "dba", task: "Drop the old table." });
  for (; run.status !== "needs_approval"; await sleep(50)) run = await client(`/runs/${run.id}`);
  return {
    key,
    revokedKey: revoked.key,
    calling: calling.history,
    talking: talking.history,
    responses: [first, second],
    run,
    keys: (await admin("/keys")).data,
    turns: (await admin("/turns")).data,
    total: (await admin("/usage")).total,
  };
}

async function make(name, store, dump) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "conferee-")));
  const options = { cwd: folder, env: { HOME: folder, XDG_DATA_HOME: folder, CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN } };
  const upstream = await startScriptedProvider(models);
  const config = configFor(upstream, join(folder, "effects"));
  writeFileSync(join(folder, "conferee.yaml"), JSON.stringify({ ...config, ...store }));
  writeFileSync(join(folder, "tasks.json"), JSON.stringify(TASKS));
  execFileSync(process.execPath, [cli, ...EVAL], options);

  const gateway = spawn(process.execPath, [cli, "serve", "--port", "0"], options);
  const [url] = /http:\S+/.exec(await once(gateway.stdout, "data"));
  const told = await useGateway(url).finally(() => gateway.kill());
  await Promise.all([once(gateway, "exit"), upstream.close()]);

  const save = (ending, text) => writeFileSync(new URL(`fixtures/${version}-${name}.${ending}`, import.meta.url), text);
  save("sql", `${dump(folder).trim()}\n`);
  const results = readFileSync(join(folder, "results.jsonl"), "utf8");
  save("jsonl", `${JSON.stringify({ at: Date.now(), ...told, results })}\n`);
  rmSync(folder, { recursive: true });
}

await make("named-folder", { data_dir: "data" }, (folder) => dumpSqlite(join(folder, "data")));
await make("default-folder", {}, (folder) => dumpSqlite(join(folder, "conferee")));
await make("postgres", { database_url: databaseUrl }, dumpPostgres);
