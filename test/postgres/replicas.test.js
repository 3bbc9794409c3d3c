// Two real processes on one database.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until, workspace } from "../support/cli.js";
import { execute, freshDatabase } from "../support/database.js";
import { ADMIN_TOKEN, providersOf, scratchFolder, startUpstream } from "../support/gateway.js";
import { on } from "../support/runs.js";
import { ADVICE, advisorsIn, ask, bodyFor, PATHS } from "../support/scripts.js";
import { toolServerConfig } from "../support/tool-server.js";

/** Starts both at once on an empty database. `send` takes turns between those that are alive. */
async function startReplicas(models, settings) {
  const upstream = await startUpstream(models);
  const config = {
    database_url: await freshDatabase(),
    providers: providersOf(upstream),
    ...settings,
  };
  const replicas = await Promise.all(
    [0, 1].map(() => workspace(config, { CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN }).serve()),
  );
  expect(replicas.map(({ err }) => err)).toEqual(["", ""]);
  let turn = 0;
  async function send(path, body, { key = ADMIN_TOKEN, headers, to } = {}) {
    const alive = replicas.filter(({ child }) => !child.killed);
    const response = await fetch((to ?? alive[turn++ % alive.length]).url + path, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
    return { status: response.status, body: await response.json() };
  }
  return { upstream, replicas, send, databaseUrl: config.database_url };
}

const race = (count, request) => Promise.all(Array.from({ length: count }, request));
const statusesOf = (responses) => responses.map(({ status }) => status).sort();
const coder = { executor: "chat/small", advisors: [{ model: "messages/big" }] };

test("advice and responses from one replica are found by the other", async () => {
  const { upstream, send } = await startReplicas({}, { routes: { coder } });
  const messages = [{ role: "user", content: "Make the report faster." }];
  for (const content of ["And then?", "And then?", "Thanks."]) {
    const { body } = await send(PATHS.chat, { model: "coder", messages });
    messages.push(body.choices[0].message, { role: "user", content });
    expect(upstream.requests.at(-1).has(ADVICE)).toBe(true);
  }
  const first = await send(PATHS.responses, { model: "chat/small", input: "Remember me." });
  await send(PATHS.responses, { model: "chat/small", input: "Who am I?", previous_response_id: first.body.id });
  expect(upstream.requests.at(-1).has("Remember me.")).toBe(true);
  expect(upstream.requestsTo("big")).toHaveLength(1);
});

test("budgets and rates hold when requests race on both, and the sums add up", async () => {
  const small = (seen) => ({
    parts: [advisorsIn(seen).length && !seen.results.length ? ask(seen) : "Answer."],
    usage: { input: 0, output: 1 },
  });
  const { upstream, send } = await startReplicas(
    { small },
    {
      routes: { coder: { ...coder, budget: { consultations: 3 } } },
      models: { "chat/small": { price: { input: 0, output: 1e6 } } },
    },
  );
  const headers = { "x-conferee-conversation": "shared" };
  const advised = await race(20, () => send(PATHS.chat, bodyFor("chat", { model: "coder" }), { headers }));
  expect(statusesOf(advised)).toEqual(Array(20).fill(200));
  expect(upstream.requestsTo("big")).toHaveLength(3);

  const oneDollar = bodyFor("chat", { model: "chat/small", max_tokens: 1 });
  for (const [limit, refusal] of [
    [{ budget_usd: 5 }, 402],
    [{ rpm: 5 }, 429],
  ]) {
    const { key } = (await send("/admin/keys", { name: "team", ...limit })).body;
    const responses = await race(20, () => send(PATHS.chat, oneDollar, { key }));
    expect(statusesOf(responses)).toEqual([...Array(5).fill(200), ...Array(15).fill(refusal)]);
  }
  expect((await send("/admin/usage")).body.total).toMatchObject({ turns: 30, consultations: 3, executor_cost_usd: 50 });
});

async function startAgents(doer) {
  const file = join(scratchFolder(), "effects");
  writeFileSync(file, "");
  const dba = { model: "chat/doer", mode: "direct", mcp_servers: ["db"], risk: { "db__*": "critical" } };
  const rig = await startReplicas({ doer }, { mcp_servers: { db: toolServerConfig(file) }, agents: { dba } });
  const reaching = (id, status) =>
    until(async () => {
      const { body } = await rig.send(`/v1/runs/${id}`);
      return body.status === status && body;
    });
  return {
    ...rig,
    reaching,
    effects: () => readFileSync(file, "utf8").split("\n").filter(Boolean),
    begin: async (to) =>
      reaching((await rig.send("/v1/runs", { agent: "dba", task: "Tidy up." }, { to })).body.id, "needs_approval"),
    decide: (run, decision, to) => rig.send(`/admin/approvals/${run.approvals.at(-1).id}`, { decision }, { to }),
  };
}

const calling = (tool) => (seen) => (seen.results.length ? "Done." : [on(tool, "orders")]);

test("an approval sent to both replicas counts once, and one resumes a run whose replica has died", async () => {
  const { replicas, begin, decide, reaching, effects } = await startAgents(calling("db__drop"));
  const raced = await begin();
  expect(statusesOf(await race(6, () => decide(raced, "approve")))).toEqual([200, 409, 409, 409, 409, 409]);
  await reaching(raced.id, "completed");
  expect(effects()).toEqual(["drop orders"]);

  const orphan = await begin(replicas[0]);
  replicas[0].child.kill("SIGKILL");
  await decide(orphan, "approve");
  await reaching(orphan.id, "completed");
  expect(effects()).toEqual(["drop orders", "drop orders"]);
});

test.each([0, 1])(
  "when replica %i is killed during a call, the other asks a person and doesn't repeat it",
  async (index) => {
    const { replicas, begin, decide, reaching, effects, databaseUrl } = await startAgents(calling("db__hang"));
    const [victim, survivor] = [replicas[index], replicas[1 - index]];
    const run = await begin(replicas[0]);
    // Either could take the run otherwise.
    process.kill(survivor.child.pid, "SIGSTOP");
    await decide(run, "approve", victim);
    await until(() => effects().length);
    victim.child.kill("SIGKILL");
    process.kill(survivor.child.pid, "SIGCONT");
    // Once is enough to wait for a lease to lapse.
    if (index) await execute(databaseUrl, "update runs set wake_at = 0");

    const taken = await reaching(run.id, "needs_approval");
    expect(taken.approvals.at(-1)).toMatchObject({ kind: "outcome_unknown", status: "pending" });
    await decide(taken, "deny");
    await reaching(run.id, "completed");
    expect(effects()).toEqual(["hang orders"]);
  },
);
