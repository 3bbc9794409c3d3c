import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { bodyFor, DIALECTS, PATHS } from "../support/scripts.js";

const declaring = (gateway, api, tool) =>
  gateway.json(PATHS[api], bodyFor(api, { model: "chat/small", tools: [tool] }));

test.each(DIALECTS)("a mistyped advisor on %s is refused before anything is spent", async (api) => {
  const gateway = await startGateway();
  for (const [tool, message] of [
    [{ type: "conferee:advisor", parameters: { modle: "chat/big" } }, /0\.parameters\.modle: unknown field; .*model/],
    [{ type: "phaseo:advisor", max_use: 2, parameters: {} }, /0\.max_use: unknown field/],
    [{ type: "openrouter:advisor", parameters: { redacted: true } }, /redacted: unknown field/],
    [{ type: "conferee:adviser" }, /0\.type: .*conferee:advisor/],
  ]) {
    const error = { message: expect.stringMatching(message) };
    expect(await declaring(gateway, api, tool)).toMatchObject({ status: 400, body: { error } });
  }
  expect(gateway.upstream.requests).toEqual([]);
});

test("what clients put on any tool is no mistake", async () => {
  const tool = { type: "conferee:advisor", model: "chat/big", cache_control: { type: "ephemeral" } };
  const { status, headers } = await declaring(await startGateway(), "messages", tool);
  expect([status, headers.get("x-conferee-warning")]).toEqual([200, null]);
});

test.each([
  [{ model: "gpt-5.5" }, 'Unknown advisor model "gpt-5.5". Set OPENAI_API_KEY'],
  [{ model: "chat/big", fallbacks: ["caht/big"] }, '"caht/big". Write provider/model'],
  [{ model: "chat/big", tools: [{ type: "openrouter:web_search" }] }, "tools is ignored"],
])("an advisor with %j is served, with a warning that says why", async (parameters, warning) => {
  const gateway = await startGateway();
  const { status, headers } = await declaring(gateway, "chat", { type: "openrouter:advisor", parameters });
  expect([status, headers.get("x-conferee-warning")]).toEqual([200, expect.stringContaining(warning)]);
  expect((await gateway.turns())[0].warnings).toEqual([expect.stringContaining(warning)]);
});
