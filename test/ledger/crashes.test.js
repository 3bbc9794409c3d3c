import { expect, test } from "vitest";
import { LedgerWriter } from "../../src/engine/ledger-writer.ts";
import { until } from "../support/cli.js";
import { everythingStored } from "../support/database.js";
import { startGateway } from "../support/gateway.js";
import { gated } from "../support/pacing.js";
import { PRICES } from "../support/routes.js";
import { skip } from "../support/runs.js";
import { ADVICE, bodyFor, PATHS, usualModels } from "../support/scripts.js";

/** A turn that has paid for a round and a consultation, and waits in its second round. */
async function startAdvisedTurn(config) {
  const gate = gated(["Done."]);
  const second = (seen) => ({ ...gate.script(seen), usage: { input: 150, output: 20 } });
  const small = (seen) => (seen.results.length ? second(seen) : usualModels.small(seen));
  const routes = { coder: { executor: "chat/small", advisors: [{ model: "chat/big" }] } };
  const gateway = await startGateway({ models: { small }, config: { models: PRICES, routes, ...config } });
  const { key } = (await gateway.admin("/keys", { name: "test", budget_usd: 1 })).body;
  const answer = gateway.json(PATHS.chat, bodyFor("chat", { model: "coder" }), { headers: { "x-api-key": key } });
  const rows = () => gateway.engine.store.use((db) => db.selectFrom("open_turns").select("record").execute());
  await until(async () => (await rows())[0]?.record.includes('"trigger"'));
  const finish = () => gate.release() ?? answer;
  const spent = async () => (await gateway.admin("/usage")).body.total.cost_usd;
  return { gateway, finish, spent, rows };
}

test("what a silent process was billed reaches the ledger, and isn't counted twice if it goes on", async (context) => {
  const { gateway, finish, spent, rows } = await startAdvisedTurn();
  const otherProcess = new LedgerWriter(gateway.engine.store, { content: true, ms: 30 * 86_400_000, home: null });
  await otherProcess.recover();
  expect(await spent()).toBe(0);

  skip(11_000, context);
  await otherProcess.recover();
  expect(await gateway.turns()).toMatchObject([
    { status: "error", cost_usd: 0.01015, cost_complete: false, consultations: [{ advice: ADVICE }] },
  ]);

  expect((await finish()).body.usage.cost).toBe(0.0104);
  expect([await spent(), (await gateway.admin("/keys")).body.data[0].spent_usd]).toEqual([0.0104, 0.0104]);
  expect(await rows()).toEqual([]);
});

test("a slow turn is booked once, and its saved record holds no advice where content isn't stored", async () => {
  const { gateway, finish, rows } = await startAdvisedTurn({ content: { store: false } });
  expect(await everythingStored(gateway)).not.toContain(ADVICE);
  await finish();
  expect(await gateway.turns()).toMatchObject([{ status: "ok", cost_usd: 0.0104 }]);
  expect(await rows()).toEqual([]);
});
