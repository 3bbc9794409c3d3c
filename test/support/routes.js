import { startGateway } from "./gateway.js";

export const PRICES = {
  small: { price: { input: 1, output: 5 } },
  big: { price: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 } },
};

/**
 * A gateway whose route `coder` pairs `small` with `big`, both on the provider `up`. `route` and `advisor` add to the
 * route and its advisor, and `agent` starts a conversation with it that has the tools `read` and `edit`.
 */
export async function startRoute({ up = "messages", route, advisor, models, config }) {
  const coder = { executor: `${up}/small`, advisors: [{ model: `${up}/big`, ...advisor }], ...route };
  const gateway = await startGateway({ models, config: { models: PRICES, routes: { coder }, ...config } });
  return Object.assign(gateway, {
    agent: (api, options) => gateway.talk(api, { model: "coder", tools: ["read", "edit"], ...options }),
    briefs: () => gateway.upstream.requestsTo("big"),
    rounds: () => gateway.upstream.requestsTo("small"),
    consultations: async () => (await gateway.turns()).flatMap((turn) => turn.consultations),
  });
}

/** A script that gives these replies in turn, and then the last for ever. */
export function inTurn(...replies) {
  let next = 0;
  return () => replies[Math.min(next++, replies.length - 1)];
}

export const call = (name, input = {}) => ({ call: name, input });

/** Answers the calls in each reply until one has none, and returns that. */
export async function work(chat, request, result = () => "ok") {
  let reply = await chat.say(request);
  for (let step = 0; reply.calls.length; step++) reply = await chat.answer(reply, result(step));
  return reply;
}

export const wholeText = (seen) => seen.parts.map(({ text }) => text).join("\n");
