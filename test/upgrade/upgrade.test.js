// Data that a release wrote must open whole in every later build. make-fixtures.mjs says where the data is from.
import { hash } from "node:crypto";
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { until, workspace } from "../support/cli.js";
import { converse } from "../support/clients.js";
import { execute, freshDatabase, POSTGRES } from "../support/database.js";
import { startUpstream } from "../support/gateway.js";
import { ADMIN_TOKEN, ADVICE, callerOf, configFor, EVAL, models, TASKS, THOUGHT } from "./scene.js";

const DEFAULT_FOLDER = process.platform === "darwin" ? "Library/Application Support/conferee" : ".local/share/conferee";
const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

function loadSqlite(folder, dump) {
  mkdirSync(folder, { recursive: true });
  const database = new Database(join(folder, "conferee.db"));
  database.exec(`begin; ${dump} commit;`);
  database.close();
}

/** Each puts a dump where the release had it, and returns the config's fields that lead there. */
const PLACES = {
  "named-folder"(home, dump) {
    loadSqlite(join(home, "data"), dump);
    return { data_dir: "data" };
  },
  "default-folder"(home, dump) {
    // Here a run's agent is named after the path of its config, which was in another scratch folder.
    const path = hash("sha256", join(realpathSync(home), "conferee.yaml")).slice(0, 12);
    loadSqlite(join(home, DEFAULT_FOLDER), dump.replace(/'dba@\w+'/, `'dba@${path}'`));
    return {};
  },
  async postgres(_home, dump) {
    const database_url = await freshDatabase();
    await execute(database_url, dump);
    return { database_url };
  },
};

async function upgrade(release, place) {
  const before = JSON.parse(fixture(`${release}-${place}.jsonl`));
  const upstream = await startUpstream(models);
  const space = workspace(undefined, {
    CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN,
    NODE_OPTIONS: `--import ${new URL("clock.js", import.meta.url)}`,
    CLOCK_SHIFT_MS: String(before.at - Date.now()),
  });
  const file = (name) => join(space.folder, name);
  const store = await PLACES[place](space.folder, fixture(`${release}-${place}.sql`));
  writeFileSync(file("conferee.yaml"), JSON.stringify({ ...configFor(upstream, file("effects")), ...store }));
  writeFileSync(file("tasks.json"), JSON.stringify(TASKS));
  writeFileSync(file("results.jsonl"), before.results);
  const { url, err } = await space.serve();
  expect(err).toBe("");
  const [admin, client] = [callerOf(`${url}/admin`, ADMIN_TOKEN), callerOf(`${url}/v1`, before.key)];
  const resume = (api, history, fields) => {
    const chat = converse(api, { baseURL: url }, { key: before.key, model: "coder", ...fields });
    chat.history.push(...history);
    return chat;
  };
  return {
    before,
    url,
    admin,
    client,
    resume,
    file,
    run: space.run,
    prompt: () => upstream.requestsTo("small").at(-1),
  };
}

async function expectKeysAndSpend({ before, url, admin }) {
  expect((await admin("/keys")).data).toMatchObject(
    before.keys.map((key) => ({ ...key, spent_usd: key.spent_usd ?? 0 })),
  );
  await expect(callerOf(url, before.revokedKey)("/v1/models")).rejects.toThrow("401");
  const { turns, consultations, cost_usd } = before.total;
  expect(cost_usd).toBeGreaterThan(0);
  expect((await admin("/usage")).total).toMatchObject({ turns, consultations, cost_usd });
  const { advisor_cost_usd } = before.total;
  expect((await admin("/usage?by=trigger")).total).toMatchObject({ consultations, advisor_cost_usd });
  expect((await admin("/usage?by=conversation&route=coder")).total).toEqual((await admin("/usage?route=coder")).total);
  const facts = ({ id, key, conversation, cost_usd, consultations }) => ({
    id,
    key,
    conversation,
    cost_usd,
    advice: consultations.map(({ advice }) => advice),
  });
  expect((await admin("/turns")).data.map(facts)).toEqual(before.turns.map(facts));
}

/** The advisor alone would have read the first prompt and written the last reply, at $1 and $5 a million tokens. */
async function expectMendedBaselines({ admin }) {
  const turns = (await admin("/turns?route=coder")).data;
  const baselines = turns.map(
    ({ iterations }) => (iterations[0].input_tokens + 5 * iterations.at(-1).output_tokens) / 1e6,
  );
  expect(turns.filter(({ iterations }) => iterations.length > 1).length).toBeGreaterThan(1);
  expect(turns.map((turn) => turn.advisor_only_cost_usd)).toEqual(baselines.map((usd) => expect.closeTo(usd, 8)));
  const { total } = await admin("/usage?route=coder");
  expect(total.estimated_advisor_only_cost_usd).toBeCloseTo(
    baselines.reduce((sum, usd) => sum + usd),
    8,
  );
}

async function expectHiddenRounds({ before, admin, resume, prompt }) {
  const expectRestored = async (advice, restored) => {
    expect(prompt().has(advice)).toBe(true);
    const { conversation } = before.turns.find(({ consultations }) => consultations[0]?.advice === advice);
    expect((await admin("/turns")).data[0]).toMatchObject({ conversation, restored });
  };
  await resume("chat", before.calling, { tools: ["read"] }).answer({ calls: before.calling[1].tool_calls }, "the file");
  await expectRestored(ADVICE.beforeCall, 1);
  expect(prompt().has(THOUGHT)).toBe(true);

  const talking = resume("messages", before.talking, { system: "Be brief." });
  await talking.say("Why?");
  await expectRestored(ADVICE.beforeText, 1);
  // This history has a reply from each side of the upgrade.
  await talking.say("And then?");
  await expectRestored(ADVICE.beforeText, 2);
}

async function expectStoredResponses({ before, client, prompt }) {
  const [first, second] = before.responses;
  expect(await client(`/responses/${first.id}`)).toEqual(first);
  await client("/responses", { model: "coder", input: "Go on.", previous_response_id: second.id });
  expect(["Speed up the import.", ADVICE.stored, "And then?"].filter((text) => !prompt().has(text))).toEqual([]);
  const references = first.output.map(({ id }) => ({ type: "item_reference", id }));
  const user = (content) => ({ role: "user", content });
  await client("/responses", { model: "coder", input: [user("Speed up the import."), ...references, user("How?")] });
  expect(prompt().has(ADVICE.stored)).toBe(true);
}

async function expectWaitingRun({ before, admin, client, file }) {
  const { id, status, task, plan, approvals } = before.run;
  expect(await client(`/runs/${id}`)).toMatchObject({ status, task, plan, approvals });
  await admin(`/approvals/${approvals[0].id}`, { decision: "approve" });
  await until(async () => (await client(`/runs/${id}`)).status === "completed");
  expect(readFileSync(file("effects"), "utf8")).toBe("drop old\n");
}

async function expectEvalResults({ before, run, file }) {
  const { out } = await run(...EVAL, "--resume");
  expect(JSON.parse(out).reused).toBe(3);
  expect(readFileSync(file("results.jsonl"), "utf8").startsWith(before.results)).toBe(true);
}

test.each(POSTGRES ? ["postgres"] : ["named-folder", "default-folder"])(
  "what 0.1.0 stored opens whole: %s",
  async (place) => {
    const upgraded = await upgrade("0.1.0", place);
    await expectKeysAndSpend(upgraded);
    await expectMendedBaselines(upgraded);
    await expectHiddenRounds(upgraded);
    await expectStoredResponses(upgraded);
    await expectWaitingRun(upgraded);
    await expectEvalResults(upgraded);
  },
  60_000,
);
