import fc from "fast-check";
import { expect, test } from "vitest";
import { call, startRoute } from "../support/routes.js";
import { DIALECTS, expectEachToExtendTheLast } from "../support/scripts.js";

const one = (...values) => fc.constantFrom(...values);
/** What a model does in a round. */
const move = one(["read"], ["edit"], ["edit"], ["read", "edit"], ["advisor"], ["advisor", "edit"], [], []);
const sessions = fc.record({
  api: one(...DIALECTS),
  route: fc.nat(5),
  stream: fc.boolean(),
  moves: fc.array(move, { minLength: 6, maxLength: 14 }),
  verdicts: fc.array(one("APPROVE", "REVISE: again.", "REVISE: again.", { status: 400 }), { minLength: 1 }),
  results: fc.array(one("ok", "Error: no"), { minLength: 1, maxLength: 2 }),
});

const checkpoints = { before_tools: ["edit"], stuck: 2, every: 3, done: true };
const SETTINGS = [
  { checkpoints },
  { checkpoints, handover: { take_over: true } },
  { checkpoints, handover: { plan_first: true, take_over: true }, budget: { per_task: { consultations: 3 } } },
];
const routes = SETTINGS.flatMap((settings) =>
  [
    ["messages", "responses"],
    ["chat", "messages"],
  ].map(([weak, strong]) => ({ executor: `${weak}/small`, advisors: [{ model: `${strong}/big` }], ...settings })),
);

test("whatever the hooks do, each round's prompt extends that model's last, and no withheld call gets out", async () => {
  const gateway = await startRoute({ config: { routes: Object.fromEntries(routes.entries()) } });
  const works = (seen) => seen.tools.includes("edit");
  let count = 0;

  async function play({ api, route, stream, moves, verdicts, results }) {
    const from = gateway.upstream.requests.length;
    let [round, asked] = [0, 0];
    const work = () => {
      const tools = moves[round++] ?? [];
      const calls = tools.map((name) => call(name, name === "edit" ? { serial: `#${++count}#` } : {}));
      return [{ thought: `Round ${++count}` }, ...(calls.length ? calls : [`Answer ${count}.`])];
    };
    gateway.upstream.models.small = work;
    gateway.upstream.models.big = (seen) => (works(seen) ? work() : verdicts[asked++ % verdicts.length]);

    const chat = gateway.agent(api, { model: String(route), stream });
    const released = [];
    while (round < moves.length) {
      let reply = await chat.say(`Task ${++count}.`);
      while (reply.calls.length) {
        released.push(...reply.calls);
        reply = await chat.answer(reply, results[round % results.length]);
      }
    }

    const rounds = gateway.upstream.requests.slice(from).filter(works);
    for (const model of ["small", "big"]) {
      const own = rounds.filter((seen) => seen.model === model);
      if (own.length > 1) expectEachToExtendTheLast(own);
    }
    const { parts } = rounds.at(-1);
    const withheld = parts.filter((part) => part.kind === "result" && part.text.includes("was not run"));
    const made = moves.flat().filter((name) => name !== "advisor");
    expect(released.length + withheld.length).toBe(made.length);
  }

  await fc.assert(fc.asyncProperty(sessions, play), { seed: 15, numRuns: 20 });
  const iterations = (await gateway.turns()).flatMap((turn) => turn.iterations);
  expect(new Set(iterations.map(({ handover }) => handover))).toEqual(new Set([undefined, "plan_first", "take_over"]));
});
