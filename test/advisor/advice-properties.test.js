import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, inTurn, startRoute, work } from "../support/routes.js";
import { DIALECTS, expectEachToExtendTheLast } from "../support/scripts.js";

const consult = call("advisor");
const round = fc.constantFrom(
  { parts: [call("read")] },
  { parts: [{ thought: "Hm." }, "Editing.", call("edit")] },
  { parts: [call("edit"), call("read")] },
  { parts: ["Asking.", consult] },
  { parts: [consult, consult, call("edit")] },
  { parts: [{ thought: "So." }, "Finished."] },
  { status: 500 },
);
const advice = fc.constantFrom(
  { parts: ["APPROVE"] },
  { parts: ["REVISE: look again."] },
  { parts: ["REVISE: and"], stop: "length" },
  { parts: [{ thought: "Only thinking." }], stop: "length" },
  { status: 429 },
  { status: 400 },
);
const dialect = fc.constantFrom(...DIALECTS);
const optional = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });

const scenario = fc.record({
  api: dialect,
  up: dialect,
  stream: fc.boolean(),
  route: optional({
    checkpoints: optional({ before_tools: fc.constant(["edit"]), stuck: fc.constant(2), done: fc.constant(true) }),
    budget: optional({ consultations: fc.nat(4), usd: fc.constantFrom(0.001, 1) }),
  }),
  // Three failures in a row would end a turn.
  rounds: fc
    .array(round, { minLength: 4, maxLength: 12 })
    .filter((all) => all.filter(({ status }) => status).length < 3),
  advice: fc.array(advice, { minLength: 1, maxLength: 8 }),
  result: fc.constantFrom("ok", "Error: no"),
});

// Each scenario is a test of its own, since it needs a gateway. To search further, raise the count.
describe.each(fc.sample(scenario, { seed: 4, numRuns: 30 }))("scenario %#: $api client, $up upstream", (given) => {
  test("each executor prompt extends the one before, and the ledger holds what was billed", async () => {
    const billed = { executor: [0, 0], advisor: [0, 0] };
    const billing = (role, script) => (seen) => {
      const reply = script();
      if (reply.status) return reply;
      const usage = { input: seen.parts.length, cacheRead: 100, output: 7 + reply.parts.length };
      billed[role] = [billed[role][0] + usage.input + usage.cacheRead, billed[role][1] + usage.output];
      return { ...reply, usage };
    };
    const small = billing("executor", inTurn(...given.rounds, { parts: ["Done."] }));
    const big = billing("advisor", inTurn(...given.advice));
    const gateway = await startRoute({ up: given.up, route: given.route, models: { small, big } });
    const chat = gateway.agent(given.api, { stream: given.stream });
    for (const request of ["Fix it.", "Fix another.", "And a third."]) await work(chat, request, () => given.result);

    expectEachToExtendTheLast(gateway.rounds());
    const { total } = (await gateway.admin("/usage")).body;
    for (const [role, tokens] of Object.entries(billed))
      expect([total[`${role}_input_tokens`], total[`${role}_output_tokens`]]).toEqual(tokens);
    const turns = await gateway.turns();
    expect(turns.reduce((sum, turn) => sum + turn.cost_usd, 0)).toBeCloseTo(total.cost_usd, 9);
    const answered = turns.flatMap((turn) => turn.consultations).filter(({ status }) => status === "ok");
    expect(answered.length).toBeLessThanOrEqual(given.route.budget?.consultations ?? Infinity);
  });
});
