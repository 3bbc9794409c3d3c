import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { call, PRICES, work } from "../support/routes.js";
import { DIALECTS } from "../support/scripts.js";

const coder = { executor: "chat/small", advisors: [{ model: "messages/big" }], checkpoints: { done: true } };
const models = {
  small: (seen) => (seen.parts.at(-1).kind === "result" ? "Done." : [call("edit")]),
  big: () => "APPROVE",
  other: () => "Done alone.",
};
const configWith = (trial) => ({ models: PRICES, routes: { coder, trial } });
const splitting = (split, rest) => startGateway({ models, config: configWith({ split, ...rest }) });
const named = (name) => ({ model: "trial", tools: ["edit"], headers: { "x-conferee-conversation": name } });
const arms = async (gateway) => (await gateway.turns()).map(({ split }) => split.arm);

test("conversations are shared out by weight, and the ledger names the split and the arm", async () => {
  const gateway = await splitting({ coder: 1, "responses/other": 3 });
  await Promise.all(Array.from({ length: 48 }, (_, n) => gateway.talk("chat", named(`c${n}`)).say("Fix it.")));
  const turns = await gateway.turns();
  const onCoder = turns.filter(({ split }) => split.arm === "coder");
  expect(onCoder.length).toBeGreaterThan(5);
  expect(onCoder.length).toBeLessThan(20);
  expect(onCoder[0]).toMatchObject({
    model: "trial",
    route: "coder",
    executor: "chat/small",
    split: { route: "trial" },
  });
  expect(turns.find((turn) => !onCoder.includes(turn))).toMatchObject({
    executor: "responses/other",
    split: { route: "trial", arm: "responses/other" },
  });
});

test.each(DIALECTS)("on %s a conversation without a name stays on its arm, with its checkpoints", async (api) => {
  const gateway = await splitting({ coder: 50, "chat/other": 50 });
  for (let n = 0; n < 6; n += 1) {
    const chat = gateway.talk(api, { model: "trial", tools: ["edit"] });
    const answers = [await work(chat, `Fix ${n}.`), await work(chat, "And more."), await work(chat, "And more.")];
    expect(new Set(answers.map(({ texts }) => texts.join())).size).toBe(1);
  }
  const onCoder = (await arms(gateway)).filter((arm) => arm === "coder");
  expect(gateway.upstream.requestsTo("big")).toHaveLength(onCoder.length / 2);
});

test("a conversation keeps its arm when the shares change", async () => {
  const gateway = await splitting({ coder: 100, "chat/other": 0 });
  await gateway.talk("chat", named("old")).say("Fix it.");
  await gateway.restart(configWith({ split: { coder: 0, "chat/other": 100 } }));
  for (const name of ["old", "new"]) await gateway.talk("chat", named(name)).say("Fix it.");
  expect(await arms(gateway)).toEqual(["coder", "coder", "chat/other"]);
});

test.each([
  [{ codr: 1 }, {}, "routes.trial.split.codr"],
  [{ trial: 1 }, {}, "routes.trial.split.trial: an arm can't be a split"],
  [{ coder: 0 }, {}, "routes.trial.split: give some route or model a share"],
  [{ coder: "90%" }, {}, "routes.trial.split.coder"],
  [{ coder: 1 }, { executor: "chat/small" }, "routes.trial.executor: a route with split has no other settings"],
  [undefined, {}, "routes.trial.executor: required"],
])("the split %j with %j stops the start", (split, rest, message) =>
  expect(splitting(split, rest)).rejects.toThrow(message),
);
