import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { verifyWebhook } from "../../src/webhooks/signature.ts";
import { until } from "../support/cli.js";
import { skip } from "../support/runs.js";
import { startTeam } from "../support/team.js";

const secret = "a-secret-of-sixteen-or-more";
const TURN_USD = 0.00025;

async function withWebhook(budget_usd) {
  const receiver = { events: [], status: 204 };
  const server = createServer(async (request, response) => {
    const event = verifyWebhook(await text(request), request.headers, secret);
    if (receiver.status === 204) receiver.events.push(event);
    response.writeHead(receiver.status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const webhook = { url: `http://127.0.0.1:${server.address().port}/`, secret };
  const { gateway, say, newKey } = await startTeam({ keys: { warn_at: 0.5, webhook } });
  const { id, key } = await newKey("ann", { budget_usd });
  return {
    gateway,
    receiver,
    status: async () => (await say({ key, max_tokens: 20 })).status,
    setBudget: (usd) => gateway.admin(`/keys/${id}`, { budget_usd: usd }, { method: "PATCH" }),
    /** The types of the events so far. */
    types: () => gateway.engine.budgetWarnings.settled().then(() => receiver.events.map(({ type }) => type).join(" ")),
  };
}

test("a signed webhook warns once at a share of a budget and once at its end, before the 402", async () => {
  const { gateway, receiver, status, types, setBudget } = await withWebhook(4 * TURN_USD);
  const [warned, spent] = ["key.budget_warning", "key.budget_warning key.budget_spent"];
  for (const expected of [
    [200, ""],
    [200, warned],
    [200, warned],
    [200, spent],
    [402, spent],
  ]) {
    expect([await status(), await types()]).toEqual(expected);
    await gateway.restart();
  }
  expect(receiver.events[0]).toMatchObject({
    text: expect.stringContaining("The key ann has spent 50%"),
    data: { key_name: "ann", spent_usd: 2 * TURN_USD, budget_usd: 4 * TURN_USD, budget_period: "total" },
  });
  await setBudget(8 * TURN_USD);
  expect([await status(), await types()]).toEqual([200, `${spent} ${warned}`]);
});

test("a warning that is not accepted is logged, and sent again with a later request", async (context) => {
  const { gateway, receiver, status, types } = await withWebhook(TURN_USD);
  receiver.status = 500;
  expect(await status()).toBe(200);
  await until(() => gateway.errors.length);
  expect(gateway.errors.splice(0)[0].message).toContain("did not accept key.budget_spent");
  receiver.status = 204;
  skip(61_000, context);
  expect([await status(), await types()]).toEqual([402, "key.budget_spent"]);
});
