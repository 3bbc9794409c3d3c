import { expect, onTestFinished, test } from "vitest";
import { createConferee } from "../../src/library/index.ts";
import { converse } from "../support/clients.js";
import { providersOf, scratchFolder, startUpstream } from "../support/gateway.js";
import { call, inTurn, work } from "../support/routes.js";

const routes = { coder: { executor: "chat/small", advisors: [{ model: "chat/big" }] } };
const drops = {
  name: "drops",
  route: "coder",
  moment: "before_calls",
  ask: ({ calls }) => calls.some(({ input }) => /drop/i.test(input.sql)) && "Is there a backup?",
};

async function open(checkpoints, small) {
  const upstream = await startUpstream({ small, big: () => "REVISE: back up first." });
  const [turns, errors] = [[], []];
  const conferee = createConferee(
    { data_dir: scratchFolder(), providers: providersOf(upstream), routes },
    { env: {}, checkpoints, onTurn: (turn) => turns.push(turn), onError: (error) => errors.push(error) },
  );
  onTestFinished(() => conferee.close());
  const chat = converse(
    "chat",
    { baseURL: "http://localhost", fetch: conferee.fetch },
    { model: "coder", tools: ["run"] },
  );
  return { upstream, chat, errors, consultations: () => turns.flatMap((turn) => turn.consultations) };
}

test("a checkpoint of one's own withholds the call that it asks about, once in a task", async () => {
  const small = inTurn(...["SELECT 1", "DROP TABLE a", "DROP TABLE b"].map((sql) => [call("run", { sql })]));
  const { chat, upstream, consultations } = await open([drops], small);
  const reply = await chat.answer(await chat.say("Tidy up."), "1");
  expect(reply.calls).toMatchObject([{ input: { sql: "DROP TABLE b" } }]);
  expect(upstream.requestsTo("big").map((seen) => seen.has("Is there a backup?"))).toEqual([true]);
  expect(upstream.requestsTo("small").at(-1).has("back up first")).toBe(true);
  expect(consultations()).toMatchObject([{ trigger: "custom", checkpoint: "drops", verdict: "revise" }]);
});

test("it sees the request and the task's history, and may fire as often as it says", async () => {
  const seen = [];
  const ask = ({ request, history }) => {
    seen.push({ request, history });
    return "Is it tested?";
  };
  const small = inTurn([call("run", { sql: "x" })], "Done.");
  const { chat, consultations } = await open(
    [{ name: "tested", route: "coder", moment: "before_answer", times: 2, ask }],
    small,
  );
  await work(chat, "Tidy up.", () => "Error: bad");
  const history = [{ name: "run", input: { sql: "x" }, output: "Error: bad", failed: true }];
  expect(seen).toEqual([1, 2].map(() => ({ request: "Tidy up.", history })));
  expect(consultations()).toHaveLength(2);
});

test("one that is async fails the turn, and releases no call", async () => {
  const { chat, errors } = await open([{ ...drops, ask: async () => undefined }], () => [call("run")]);
  await expect(chat.say("Tidy up.")).rejects.toThrow();
  expect(String(errors[0])).toContain("can't be async");
});

test.each([
  [[{ ...drops, route: "nowhere" }], "routes.nowhere"],
  [[{ ...drops, moment: "later" }], "checkpoints.0.moment"],
  [[drops, drops], "two named drops"],
])("a mistaken one is refused at the start: %#", (checkpoints, message) => {
  const config = { data_dir: scratchFolder(), routes: { coder: { executor: "demo/executor", advisors: [{}] } } };
  expect(() => createConferee(config, { env: {}, checkpoints })).toThrow(message);
});
