import { startGateway } from "../support/gateway.js";
import { forcing, sse, toolFor } from "../support/relay.js";

export const user = (content) => ({ role: "user", content });
export const calling = (...ids) => ({
  role: "assistant",
  tool_calls: ids.map((id) => ({ id, type: "function", function: { name: "read", arguments: "{}" } })),
});
export const result = (id, content = "ok") => ({ role: "tool", tool_call_id: id, content });
export const oneCall = (id) => ({ messages: [user("Go."), calling(id), result(id)] });
export const forced = (api) => ({ tools: [toolFor(api, "read")], tool_choice: forcing(api, "read") });
export const budget = (budget_tokens) => ({ type: "enabled", budget_tokens });
export const pick = (object, like) => Object.fromEntries(Object.keys(like).map((field) => [field, object[field]]));

export const chatStream = (deltas, finish_reason = "stop", usage) => ({
  chunks: sse([
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ]),
});
export const fragment = (fields) => ({ tool_calls: [fields] });
export const whole = (name, path) => ({ id: "", function: { name, arguments: JSON.stringify({ path }) } });
export const signed = { extra_content: { google: { thought_signature: "c2lnLTE=" } } };

export async function streaming(api, to, script, fields) {
  const { talk, upstream } = await startGateway({ models: { [to.split("/")[1]]: script } });
  const chat = talk(api, { model: to, stream: true, tools: ["read"], ...fields });
  return { chat, upstream, reply: await chat.say("Go.") };
}
