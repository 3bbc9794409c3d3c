import { startGateway } from "../support/gateway.js";
import { PRICES } from "../support/routes.js";
import { bodyFor, PATHS } from "../support/scripts.js";

export const coder = { executor: "chat/small", advisors: [{ model: "chat/big" }] };

export const start = ({ models, config } = {}) =>
  startGateway({ models, config: { models: PRICES, routes: { coder }, default_provider: "chat", ...config } });

/** A new key, and the ways to use it. */
export async function keyOn(gateway, settings) {
  const { id, key } = (await gateway.admin("/keys", { name: "test", ...settings })).body;
  const json = (path, body, init) => gateway.json(path, body, { ...init, headers: { "x-api-key": key } });
  const say = (fields, api = "chat", init) => json(PATHS[api], bodyFor(api, { model: "chat/small", ...fields }), init);
  return {
    id,
    key,
    json,
    say,
    status: async (...request) => (await say(...request)).status,
    spent: async () => (await gateway.admin("/keys")).body.data.find((each) => each.id === id).spent_usd,
    reserved: async () => (await gateway.admin("/keys")).body.data.find((each) => each.id === id).reserved_usd,
    revoke: () => gateway.admin(`/keys/${id}`, undefined, { method: "DELETE" }),
  };
}
