import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { runsOf } from "../../src/engine/agents.ts";
import { on, planOf, replan, skip, soon, startAgent, step } from "../support/runs.js";
import { eventsIn } from "../support/scripts.js";

const DAY_MS = 86_400_000;
const PRICED = { models: { doer: { price: { input: 1, output: 5 } }, planner: { price: { input: 1, output: 5 } } } };
const never = () => new Promise(() => {});

/** Another run engine on the same store, with workers of its own. */
function rivalOf({ gateway }) {
  const runs = runsOf(gateway.engine);
  onTestFinished(() => runs.workers.stop());
  return runs;
}

/** Lets the lease lapse, as if its worker had stalled. */
const lapse = ({ gateway }) => gateway.engine.store.use((db) => db.updateTable("runs").set({ wake_at: 1 }).execute());

describe("workers", () => {
  test("run each call of a reply once, across a pause and a restart", async () => {
    const dba = await startAgent({ agent: { risk: { copy: "low" } }, replies: [[on("copy", "a"), on("drop", "a")]] });
    const run = await dba.run();
    await dba.restart();
    expect((await dba.approve(run)).status).toBe("completed");
    expect(dba.effects).toEqual(["copy a", "drop a"]);
    expect(dba.told()).toEqual(["copy a: ok", "drop a: ok"]);
  });

  test("of two engines on one store never run a call twice", async () => {
    const tables = ["a", "b", "c"];
    const dba = await startAgent({ agent: { risk: { drop: "low" } }, replies: tables.map((name) => on("drop", name)) });
    const both = [rivalOf(dba), rivalOf(dba)];
    const started = await Promise.all(tables.map(() => both[0].start(both[0].agent("dba"), { task: "Tidy up." })));
    const ended = await Promise.all(started.flatMap(({ id }) => both.map((runs) => runs.attend(id))));
    expect(ended.map(({ status }) => status)).toEqual(Array(6).fill("completed"));
    expect(dba.effects.sort()).toEqual(tables.flatMap((name) => Array(3).fill(`drop ${name}`)));
  });

  test("can't act on a late reply once another has the lease, even before that one has written", async () => {
    const gates = [];
    const held = (parts) => ({ parts, wait: new Promise((resolve) => gates.push(resolve)) });
    const doer = () => held(gates.length ? ["Nothing to do."] : [on("peek", "stale")]);
    const dba = await startAgent({ models: { doer }, config: PRICED });
    const { id } = await dba.begin();
    await soon(() => gates.length === 1);
    const stale = dba.gateway.engine.runs.workers.stop();
    await lapse(dba);
    const taking = rivalOf(dba).attend(id);
    await soon(() => gates.length === 2);
    gates[0]();
    await stale;
    gates[1]();
    expect(await taking).toMatchObject({ status: "completed", output: "Nothing to do.", cost_complete: false });
    expect(dba.effects).toEqual([]);
  });

  test.each([
    ["approve", ["drop a", "drop a"], "drop a: ok"],
    ["deny", ["drop a"], "may have had its effect"],
  ])("ask about a call whose outcome is unknown: %s", async (word, effects, told) => {
    const onCall = () => dba.effects.length === 1 && never();
    const dba = await startAgent({ agent: { risk: { drop: "low" } }, replies: [on("drop", "a")], onCall });
    const { id } = await dba.begin();
    await soon(() => dba.effects.length);
    await lapse(dba);
    const run = await rivalOf(dba).attend(id);
    expect(run.approvals).toMatchObject([{ kind: "outcome_unknown", tool: "drop", status: "pending" }]);
    expect((await dba[word](run)).status).toBe("completed");
    expect([dba.effects, dba.told()]).toEqual([effects, [expect.stringContaining(told)]]);
  });

  test("stop repeating a read-only call that keeps taking its worker down", async () => {
    const dba = await startAgent({ replies: [on("peek", "a")], onCall: never });
    const run = await dba.begin();
    const rivals = [];
    for (const starts of [1, 2, 3]) {
      await soon(() => dba.effects.length === starts);
      await lapse(dba);
      rivals.push(rivalOf(dba));
      void rivals.at(-1).attend(run.id);
    }
    expect((await dba.settled(run)).approvals).toMatchObject([{ kind: "outcome_unknown" }]);
    await dba.cancel(run);
    for (const runs of rivals) runs.workers.changed(run.id);
    await Promise.all(rivals.map((runs) => runs.attend(run.id)));
    expect(dba.effects).toHaveLength(3);
  });
});

describe("cancelling", () => {
  test("a waiting run ends its approval", async () => {
    const dba = await startAgent({ replies: [on("drop", "a")], config: PRICED });
    const run = await dba.run();
    expect((await dba.cancel(run)).body).toMatchObject({
      status: "cancelled",
      cost_complete: true,
      approvals: [{ status: "expired" }],
    });
    expect([(await dba.rule(run, "approve")).status, (await dba.cancel(run)).status]).toEqual([409, 409]);
  });

  test("mid-call stops the tool, says that it may have had its effect, and starts no other", async () => {
    const signals = [];
    const onCall = (_, given) => signals.push(given) && never();
    const dba = await startAgent({ replies: [[on("peek", "a"), on("peek", "b")]], onCall });
    const run = await dba.begin();
    const signal = await soon(() => signals[0]);
    expect((await dba.cancel(run)).body.reason).toContain("may have had its effect");
    await dba.restart();
    expect([signal.aborted, dba.effects, (await dba.get(run)).status]).toEqual([true, ["peek a"], "cancelled"]);
  });

  test("mid-turn hangs up on the model", async () => {
    const dba = await startAgent({ replies: [{ wait: never() }] });
    const run = await dba.begin();
    const seen = await soon(() => dba.asked("doer")[0]);
    await dba.cancel(run);
    expect(await seen.finished).toBe(false);
  });

  test("mid-turn keeps what the work had cost so far, and calls the cost incomplete", async () => {
    const planner = ({ results }) => (results.length ? { wait: never() } : [replan({})]);
    const dba = await startAgent({ plan: {}, models: { planner }, config: PRICED });
    const run = await dba.begin();
    await soon(() => dba.asked("planner")[1]);
    expect((await dba.cancel(run)).body.cost_complete).toBe(false);
    await dba.restart();
    const billed = (await dba.gateway.turns()).reduce((sum, turn) => sum + turn.cost_usd, 0);
    expect(billed).toBeGreaterThan(0);
    expect(await dba.get(run)).toMatchObject({
      status: "cancelled",
      cost_usd: expect.closeTo(billed, 9),
      cost_complete: false,
    });
  });
});

describe("events", () => {
  test("come live until the run ends, and from Last-Event-ID on", async () => {
    const dba = await startAgent({ plan: planOf([step("drop", "a")]), replies: [on("drop", "a")] });
    const run = await dba.run();
    const open = (headers) => dba.gateway.send(`/v1/runs/${run.id}/events`, undefined, { headers });
    const live = await open();
    await dba.approve(run);
    const all = eventsIn(await live.text());
    expect(all.map(({ type }) => type).join(" ")).toBe(
      "started planned approval_requested approval_decided adopted replied call_started call_finished replied reviewed ended",
    );
    const rest = await (await open({ "last-event-id": "9" })).text();
    expect([eventsIn(rest), rest.match(/^id: .*/gm)]).toEqual([all.slice(9), ["id: 10", "id: 11"]]);
    expect((await open({ "last-event-id": "x" })).status).toBe(400);
  });

  test("of a waiting run don't hold up a shutdown", async () => {
    const dba = await startAgent({ replies: [on("drop", "a")] });
    const live = await dba.gateway.send(`/v1/runs/${(await dba.run()).id}/events`);
    const [events] = await Promise.all([live.text(), dba.restart()]);
    expect(eventsIn(events).at(-1).type).toBe("approval_requested");
  });
});

describe("the webhook", () => {
  const secret = "a-secret-for-tests";

  const approvalsIn = (posts) => posts.filter(({ body }) => JSON.parse(body).type === "approval.requested");

  /** An agent whose webhook answers with these statuses in turn, and then never. */
  async function withWebhook(...statuses) {
    const posts = [];
    const server = createServer(async (request, response) => {
      posts.push({ headers: request.headers, body: await text(request), closed: once(response, "close") });
      if (statuses.length) response.writeHead(statuses.shift()).end("Thanks.");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const webhook = { url: `http://127.0.0.1:${server.address().port}/hook`, secret };
    const dba = await startAgent({ replies: [on("drop", "private")], config: { approvals: { webhook } } });
    return { dba, posts, run: await dba.run() };
  }

  test("is signed, is tried again, and holds no arguments", async () => {
    const { dba, posts, run } = await withWebhook(500, 200);
    const { headers, body } = await soon(() => posts[1]);
    const signed = createHmac("sha256", secret).update(
      `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`,
    );
    expect(headers["webhook-signature"]).toBe(`v1,${signed.digest("base64")}`);
    expect(JSON.parse(body).data).toMatchObject({ run: run.id, approval: { id: run.approvals[0].id, tool: "drop" } });
    expect(body).not.toContain("private");
    const journal = async () => (await dba.gateway.admin(`/runs/${run.id}/journal`)).body.entries;
    await soon(async () => (await journal()).at(-1).delivered);
    await dba.restart();
    await dba.approve(run);
    expect(approvalsIn(posts)).toHaveLength(2);
  });

  test("hears of an end that a process without the webhook recorded", async () => {
    const { dba, posts, run } = await withWebhook(200, 200);
    await soon(() => posts[0]);
    await runsOf(dba.gateway.engine, [], { announce: undefined }).cancel(run.id, { via: "cli" });
    await soon(() => posts.some(({ body }) => JSON.parse(body).data.status === "cancelled"));
  });

  test("is given up once a person has decided", async () => {
    const { dba, posts, run } = await withWebhook();
    await soon(() => posts.length);
    expect((await dba.approve(run)).status).toBe("completed");
    expect(approvalsIn(posts)).toHaveLength(1);
  });
});

test("pruning takes old runs that have ended, and no others", async (context) => {
  const dba = await startAgent({ replies: [on("drop", "a")], config: { approvals: { expire_hours: 8760 } } });
  const [old, waiting] = [await dba.approve(await dba.run()), await dba.run()];
  skip((dba.gateway.engine.config.content.days + 1) * DAY_MS, context);
  const recent = await dba.deny(await dba.run());
  await dba.gateway.engine.prune();
  const journals = await dba.gateway.engine.store.use((db) =>
    db.selectFrom("journal").select("run").distinct().execute(),
  );
  expect(journals.map(({ run }) => run).sort()).toEqual([waiting.id, recent.id].sort());
  expect((await dba.gateway.json(`/v1/runs/${old.id}`)).status).toBe(404);
  expect((await dba.approve(waiting)).status).toBe("completed");
});

test("a run that is cancelled with no webhook to tell is left with nothing due, so that it can be deleted", async () => {
  const dba = await startAgent({ replies: [on("drop", "a")] });
  const run = await dba.run();
  const { runs, store } = dba.gateway.engine;
  await runs.workers.stop();
  await dba.cancel(run);
  expect(await store.use((db) => db.selectFrom("runs").select("wake_at").execute())).toEqual([{ wake_at: null }]);
});
