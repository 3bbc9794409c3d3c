// A gateway with a route for each thing that a team's operator looks for.
import { startGateway } from "./gateway.js";
import { PRICES } from "./routes.js";
import { bodyFor, PATHS, usualModels } from "./scripts.js";

const advised = { executor: "chat/small", advisors: [{ model: "chat/big" }] };

const ROUTES = {
  cheap: { executor: "chat/small" },
  dear: { executor: "chat/big" },
  coder: advised,
  broke: { ...advised, budget: { consultations: 0 } },
  flaky: { executor: "messages/down", fallbacks: ["chat/small"] },
  reviewed: {
    executor: "chat/worker",
    advisors: [{ model: "chat/judge", fallbacks: ["messages/judge"] }],
    checkpoints: { done: true },
  },
};

const EDIT = { id: "call_1", type: "function", function: { name: "edit", arguments: '{"path":"report.sql"}' } };

export async function startTeam({ routes, ...config } = {}) {
  const models = { down: () => ({ status: 503, message: "Overloaded." }), worker: () => "Done." };
  const prices = { ...PRICES, down: PRICES.small, worker: PRICES.small, judge: PRICES.big };
  const gateway = await startGateway({
    models,
    config: { models: prices, routes: { ...ROUTES, ...routes }, ...config },
  });
  const say = ({ key, conversation, ...fields } = {}) =>
    gateway.json(PATHS.chat, bodyFor("chat", { model: "cheap", ...fields }), {
      headers: { ...(key && { "x-api-key": key }), ...(conversation && { "x-conferee-conversation": conversation }) },
    });
  return {
    gateway,
    say,
    newKey: async (name, settings) => (await gateway.admin("/keys", { name, ...settings })).body,
    /** A turn that hands back a task after an edit, and whose review gets this answer. */
    finishTask(answer) {
      gateway.upstream.models.judge = () =>
        typeof answer === "string" ? { ...usualModels.big(), parts: [answer] } : answer;
      const messages = [
        { role: "user", content: `Fix the report, ${Math.random()}.` },
        { role: "assistant", tool_calls: [EDIT] },
        { role: "tool", tool_call_id: EDIT.id, content: "Saved." },
      ];
      return say({ model: "reviewed", messages, tools: [{ type: "function", function: { name: "edit" } }] });
    },
  };
}
