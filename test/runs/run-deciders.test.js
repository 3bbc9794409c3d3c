import { describe, expect, test } from "vitest";
import { on, planOf, replan, startAgent, step } from "../support/runs.js";

const asking = (question) => replan(planOf([], { recommendation: "clarify", missing_information: [question] }));

/** An agent whose run, started with the key `app`, waits for approval of a call. `bot` is an approver's key. */
async function withKeys() {
  const dba = await startAgent({ replies: [on("drop", "a")] });
  const { gateway } = dba;
  async function keyFor(settings) {
    const { id, key } = (await gateway.admin("/keys", settings)).body;
    const send = (path, body) => gateway.json(path, body, { headers: { authorization: `Bearer ${key}` } });
    return Object.assign(send, { id });
  }
  const [app, bot] = [await keyFor({ name: "app" }), await keyFor({ name: "bot", approver: true })];
  const { id } = (await app("/v1/runs", { agent: "dba", task: "Tidy up.", metadata: { ticket: 7 } })).body;
  const settled = () => gateway.engine.runs.attend(id);
  const approval = `/v1/approvals/${(await settled()).pending_approval.id}`;
  return { ...dba, app, bot, id, approval, settled };
}

describe("an approver's key", () => {
  test("reads an approval and decides it, and the record says who", async () => {
    const { bot, id, approval, settled, effects } = await withKeys();
    expect((await bot(approval)).body).toMatchObject({ run: id, arguments: { table: "a" }, metadata: { ticket: 7 } });
    expect((await bot(approval, { decision: "approve", by: "Ann" })).status).toBe(200);
    const { status, approvals } = await settled();
    expect([status, effects]).toEqual(["completed", ["drop a"]]);
    expect(approvals[0].decided_by).toEqual({ via: "key", account: "bot", key: bot.id, person: "Ann" });
    expect(await bot(approval, { decision: "deny" })).toMatchObject({
      status: 409,
      body: { error: { message: expect.stringContaining("already approved by Ann through the key bot, and it ran") } },
    });
  });

  test("can do nothing else", async () => {
    const { bot, id, gateway } = await withKeys();
    const refused = [
      await bot("/v1/chat/completions", { model: "chat/small", messages: [{ role: "user", content: "Hi" }] }),
      await bot("/v1/models"),
      await bot("/v1/runs", { agent: "dba", task: "Tidy up." }),
      await bot(`/v1/runs/${id}`),
      await bot(`/v1/runs/${id}/cancel`, {}),
      await bot("/admin/runs"),
    ];
    expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403, 401]);
    expect((await gateway.admin("/keys", { name: "both", approver: true, budget_usd: 1 })).status).toBe(400);
  });

  test("is never the key that started the run, even once that is made an approver's", async () => {
    const { app, gateway, approval, settled } = await withKeys();
    expect((await app(approval, { decision: "approve" })).status).toBe(403);
    expect((await gateway.admin(`/keys/${app.id}`, { approver: true }, { method: "PATCH" })).status).toBe(200);
    expect((await app(approval, { decision: "approve" })).body.error.message).toContain("key that started a run");
    expect((await settled()).status).toBe("needs_approval");
  });

  test("is needed even where the gateway is open", async () => {
    const dba = await startAgent({ replies: [on("drop", "a")] });
    const { id } = (await dba.run()).pending_approval;
    expect((await dba.gateway.json(`/v1/approvals/${id}`, { decision: "approve" })).status).toBe(403);
  });
});

describe("an answer", () => {
  /** The first question has been answered with the admin token, and the second is open. */
  async function overtaken() {
    const planner = ({ has }) => [asking(has("Archive it.") ? "Drop the live table?" : "Archive the old one?")];
    const dba = await startAgent({ plan: {}, models: { planner } });
    const first = await dba.run();
    await dba.gateway.admin(`/runs/${first.id}/input`, { text: "Archive it." });
    const answer = async (fields, send = dba.gateway.json, prefix = "/v1") =>
      (await send(`${prefix}/runs/${first.id}/input`, { text: "Yes, do that.", ...fields })).status;
    return { dba, first, second: await dba.settled(first), answer };
  }

  test("to a question that someone else has answered is refused, whether it names the question or not", async () => {
    const { dba, first, second, answer } = await overtaken();
    expect([await answer({ question_id: first.question_id }), await answer({})]).toEqual([409, 409]);
    expect(await dba.get(first)).toEqual(second);
    expect(await answer({ question_id: second.question_id })).toBe(200);
  });

  test("needs no id from whoever gave the last one", async () => {
    const { dba, answer } = await overtaken();
    expect(await answer({}, dba.gateway.admin, "")).toBe(200);
  });
});

test("an answer holds back the calls that were made with its question, however low their risk", async () => {
  const question = replan(planOf([], { recommendation: "clarify", missing_information: ["Copy b too?"] }));
  const dba = await startAgent({
    plan: planOf([step("peek", "a")]),
    agent: { risk: { copy: "low" } },
    replies: [[question, on("copy", "b")], on("copy", "a")],
  });
  await dba.answer(await dba.run(), "No, only a.");
  expect(dba.effects).toEqual(["copy a"]);
  expect(dba.told()).toEqual([
    expect.stringContaining("No, only a."),
    expect.stringContaining("did not run"),
    "copy a: ok",
  ]);
});

describe("a note on an approval", () => {
  const plan = planOf([step("drop", "a"), step("drop", "c")]);
  const note = "Skip step 2.";

  test("of the plan is told to the executor before it acts", async () => {
    const dba = await startAgent({ plan });
    await dba.approve(await dba.run(), { note });
    expect(dba.asked("doer")[0].has(note)).toBe(true);
  });

  test("of a later plan is told too", async () => {
    const dba = await startAgent({ plan: planOf([step("peek", "a")]), replies: [replan(plan)] });
    await dba.approve(await dba.run(), { note });
    expect(dba.told()).toEqual([expect.stringContaining(note)]);
  });

  test("of a call comes with its result, and holds back the calls that were made with it", async () => {
    const dba = await startAgent({ plan, replies: [[on("drop", "b"), on("drop", "c")], on("drop", "a")] });
    await dba.approve(await dba.approve(await dba.run()), { note });
    expect(dba.effects).toEqual(["drop b", "drop a"]);
    expect(dba.told()).toEqual([
      expect.stringMatching(/Skip step 2.*drop b: ok/s),
      expect.stringContaining("did not run"),
      "drop a: ok",
    ]);
  });
});

describe("the approved plan and its progress", () => {
  const plan = planOf([step("drop", "a"), step("drop", "b", { dependencies: [1] })]);
  const standing = ({ plans }) => plans.map(({ status, steps }) => [status, steps]);

  test("stay while a question is asked and answered", async () => {
    const dba = await startAgent({ plan, replies: [on("drop", "a"), asking("Go on?")] });
    const asked = await dba.approve(await dba.run());
    for (const run of [asked, await dba.answer(asked, "No.")]) {
      expect(run.plan).toMatchObject(plan);
      expect(standing(run)).toEqual([
        ["in_force", { 1: "done" }],
        ["question", {}],
      ]);
    }
  });

  test("stay when a second plan is denied, and that one is marked", async () => {
    const second = planOf([step("drop", "z")]);
    const dba = await startAgent({ plan, replies: [on("drop", "a"), replan(second)] });
    const asked = await dba.approve(await dba.run());
    expect(asked.plan).toMatchObject(second);
    const run = await dba.deny(asked);
    expect(run.plan).toMatchObject(plan);
    expect(standing(run)).toEqual([
      ["in_force", { 1: "done" }],
      ["denied", {}],
    ]);
  });

  test("show a step as not run when its early call was edited into another", async () => {
    const dba = await startAgent({ plan, replies: [on("drop", "b")] });
    const run = await dba.approve(await dba.approve(await dba.run()), { arguments: { table: "scratch" } });
    expect([run.plans[0].steps, dba.effects]).toEqual([{ 2: "not_run" }, ["drop scratch"]]);
  });
});

test("any run can be found, by page or by search", async () => {
  const { gateway } = await startAgent();
  const start = async (task, metadata) => (await gateway.json("/v1/runs", { agent: "dba", task, metadata })).body.id;
  const ids = [await start("Räumen."), await start("Tidy up.", { ticket: "T-42" }), await start("Tidy up.")];
  const found = async (query) => (await gateway.json(`/v1/runs?${query}`)).body.data.map(({ id }) => id);
  expect(await found(`limit=1&before=${ids[1]}`)).toEqual([ids[0]]);
  expect([await found("search=RÄUM"), await found("search=t-42")]).toEqual([[ids[0]], [ids[1]]]);
  expect([await found("search=tidy&limit=1"), await found("search=task")]).toEqual([[ids[2]], []]);
});
