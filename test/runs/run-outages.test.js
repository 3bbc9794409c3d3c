import { describe, expect, test } from "vitest";
import { on, planOf, skip, soon, startAgent, step, verdict } from "../support/runs.js";

const plan = planOf([step("drop", "a"), step("drop", "b", { dependencies: [1] })]);
/** Asked to wait this long, the gateway doesn't try again within the turn. */
const OVERLOADED = { status: 529, message: "Overloaded", headers: { "retry-after": "60" } };
const next = ({ results }) => [[on("drop", "a")], [on("drop", "b")]][results.length] ?? "Done.";

/** An approved run whose provider goes out between its two steps, until `outage.over` is set. */
async function pausedHalfway(options) {
  const outage = { over: false };
  const doer = (seen) => (seen.results.length === 1 && !outage.over ? OVERLOADED : next(seen));
  const dba = await startAgent({ plan, models: { doer }, ...options });
  return { dba, outage, run: await dba.approve(await dba.run()) };
}

const reaches = (dba, run, status) =>
  soon(async () => {
    const now = await dba.get(run);
    return now.status === status && now;
  });

describe("a provider's outage", () => {
  test("pauses a run, which says why and goes on by itself with its approval, across a restart", async (context) => {
    const { dba, outage, run } = await pausedHalfway();
    expect(run).toMatchObject({ status: "paused", reason: "messages/doer failed: Overloaded" });
    expect(Date.parse(run.retry_at) - Date.parse(run.created_at)).toBeGreaterThanOrEqual(60_000);
    expect((await dba.gateway.json("/v1/runs?status=paused")).body.data).toEqual([run]);
    outage.over = true;
    await dba.restart();
    skip(61_000, context);
    const done = await reaches(dba, run, "completed");
    expect(done).toMatchObject({ reason: null, retry_at: null, approvals: [{ kind: "plan" }] });
    expect([done.review.deviations, dba.effects]).toEqual([[], ["drop a", "drop b"]]);
  });

  test("is tried at once on resume, with waits that grow to a limit, and uses none of the run's time", async () => {
    const { dba, outage, run } = await pausedHalfway();
    const resume = () => dba.gateway.json(`/v1/runs/${run.id}/resume`, {}).then(() => dba.settled(run));
    for (let tries = 0; tries < 11; tries++) await resume();
    outage.over = true;
    expect((await resume()).status).toBe("completed");
    const { entries } = (await dba.gateway.admin(`/runs/${run.id}/journal`)).body;
    const pauses = entries.filter(({ type }) => type === "paused");
    const waitsS = pauses.map(({ at, retry_at }) => (Date.parse(retry_at) - Date.parse(at)) / 1000);
    expect(waitsS[7]).toBeGreaterThan(100);
    expect(waitsS.at(-1)).toBeGreaterThan(waitsS[7]);
    expect(Math.max(...waitsS)).toBeLessThanOrEqual(360);
    expect(pauses.filter(({ ms }) => ms)).toEqual([]);
  });

  test.each([
    [401, "Unknown key."],
    [402, "Pay up."],
    [400, "Your credit balance is too low."],
    [400, "You have reached your API usage limits."],
    [400, "API key expired."],
  ])("includes a %i that says %j once a call has been made, and not before", async (status, message) => {
    const [lapsed, lapse] = [{ status, message }, { over: false }];
    const doer = (seen) => (seen.results.length === 1 && !lapse.over ? lapsed : next(seen));
    const dba = await startAgent({ plan, models: { doer } });
    const run = await dba.approve(await dba.run());
    expect([run.status, dba.effects]).toEqual(["paused", ["drop a"]]);
    lapse.over = true;
    await dba.gateway.json(`/v1/runs/${run.id}/resume`, {});
    expect([(await dba.settled(run)).status, dba.effects]).toEqual(["completed", ["drop a", "drop b"]]);
    dba.gateway.upstream.models.doer = () => lapsed;
    expect((await dba.approve(await dba.run())).status).toBe("failed");
  });

  test.each([404, 424, 498, 499])("includes a %i from a model that has answered, across a restart", async (status) => {
    const away = { status, message: "The model is away." };
    const dba = await startAgent({ plan, models: { doer: (seen) => (seen.results.length ? away : next(seen)) } });
    const run = await dba.approve(await dba.run());
    const resume = () => dba.gateway.json(`/v1/runs/${run.id}/resume`, {}).then(() => dba.settled(run));
    await dba.restart();
    expect([run.status, (await resume()).status]).toEqual(["paused", "paused"]);
    dba.gateway.upstream.models.doer = next;
    expect([(await resume()).status, dba.effects]).toEqual(["completed", ["drop a", "drop b"]]);
  });

  test.each([
    [404, "messages/planner", "paused"],
    [404, "messages/doer", "failed"],
    [424, "messages/doer", "failed"],
    [498, "messages/doer", "paused"],
  ])("a %i at the first step of %s leaves the run %s", async (status, model, expected) => {
    const away = () => ({ status, message: "No such model." });
    const dba = await startAgent({ plan, agent: { model }, models: { doer: away } });
    const run = await dba.run();
    dba.gateway.upstream.models.planner = away;
    expect((await dba.approve(run)).status).toBe(expected);
  });

  test("doesn't include a 404 for a name that was mistyped in mid-run", async () => {
    const { dba, run } = await pausedHalfway();
    await dba.gateway.restart({
      agents: { dba: { ...dba.gateway.engine.config.agents.dba, model: "messages/dooer" } },
    });
    await dba.gateway.json(`/v1/runs/${run.id}/resume`, {});
    expect(await dba.settled(run)).toMatchObject({ status: "failed", reason: expect.stringContaining("dooer") });
  });

  test.each([
    [400, "Unknown field."],
    [404, "No endpoints found that can handle the requested parameters."],
    [424, "Model produced invalid sequence as part of ToolUse."],
  ])("doesn't include a %i about the request: %s", async (status, message) => {
    const doer = (seen) => (seen.results.length ? { status, message } : next(seen));
    const dba = await startAgent({ plan, models: { doer } });
    expect((await dba.approve(await dba.run())).status).toBe("failed");
  });

  test("doesn't cost a run its review", async () => {
    const reviewer = () => (dba.asked("reviewer").length > 1 ? verdict() : OVERLOADED);
    const dba = await startAgent({ plan: planOf([step("peek", "a")]), models: { reviewer } });
    const run = await dba.run();
    expect(run).toMatchObject({ status: "paused", output: "Done." });
    await dba.gateway.admin(`/runs/${run.id}/resume`, {});
    expect((await dba.settled(run)).review).toMatchObject({ task_success: true });
  });
});

test("a run whose agent was renamed says so, and goes on when the name is back", async (context) => {
  const dba = await startAgent({ plan, models: { doer: next } });
  const run = await dba.run();
  const { dba: settings } = dba.gateway.engine.config.agents;
  await dba.gateway.restart({ agents: { admin: settings } });
  await dba.rule(run, "approve");
  skip(3000, context);
  expect((await reaches(dba, run, "paused")).reason).toMatch(/agent, dba, .* renamed/);
  await dba.restart();
  await reaches(dba, run, "completed");
  expect(dba.effects).toEqual(["drop a", "drop b"]);
});
