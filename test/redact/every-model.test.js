import { expect, test } from "vitest";
import { createConferee } from "../../src/library/index.ts";
import { startUpstream } from "../support/gateway.js";
import { on, planOf, replan, startAgent, step } from "../support/runs.js";

const SECRET = ["example", "4471"].join("-");
const TASK = `Copy the orders with db_password=${SECRET}`;

test("of a run's models, only the executor sees a credential", async () => {
  const agent = await startAgent({ plan: planOf([step("peek", "orders")]), replies: [on("peek", TASK)] });
  expect(await agent.run(TASK)).toMatchObject({ status: "completed" });
  const sees = (model) => agent.asked(model).map((seen) => seen.has(SECRET));
  expect(["planner", "doer", "reviewer"].map(sees)).toEqual([[false], [true, true], [false]]);
});

test("a plan can't have a mask run in place of a credential", async () => {
  const planner = ({ results }) => [replan(planOf([step("peek", results.length ? undefined : "[redacted]")]))];
  const agent = await startAgent({ plan: planOf([]), models: { planner } });
  await agent.run(TASK);
  expect(agent.asked("planner")[1].results[0]).toContain("leave them out");
});

async function consultWith(redact) {
  const upstream = await startUpstream();
  const errors = [];
  const config = { data_dir: ":memory:", providers: { up: upstream.config("chat") } };
  const conferee = createConferee(config, { env: {}, redact, onError: (error) => errors.push(error) });
  const advisors = [{ model: "up/big", forward_transcript: true }];
  const { consultations } = await conferee.generate({ model: "up/small", prompt: `${TASK} for C-1234`, advisors });
  await conferee.close();
  return { upstream, errors, consultations };
}

test("a program's own redactor masks more, and never for the executor", async () => {
  const { upstream } = await consultWith((text) => text.replace(/C-\d+/g, "[customer]"));
  const sees = (model) => [SECRET, "C-1234", "[customer]"].map(upstream.requestsTo(model)[0].has);
  expect([sees("small"), sees("big")]).toEqual([
    [true, true, false],
    [false, false, true],
  ]);
});

test.each([
  ["throws", () => JSON.parse("")],
  ["is async", async (text) => text],
])("if that redactor %s, the advisor is sent nothing", async (_, redact) => {
  const { upstream, errors, consultations } = await consultWith(redact);
  expect([upstream.requestsTo("big"), consultations[0].status]).toEqual([[], "error"]);
  expect(errors).toEqual([expect.any(Error)]);
});
