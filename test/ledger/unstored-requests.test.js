import { expect, test } from "vitest";
import { everythingStored } from "../support/database.js";
import { startGateway } from "../support/gateway.js";
import { ADVICE, bodyFor, PATHS } from "../support/scripts.js";

const quoting = () => ({ status: 400, message: "Invalid input: private-prompt" });
const coder = { executor: "chat/small", advisors: [{ model: "chat/big" }], checkpoints: { before_tools: ["write"] } };

async function startWriting(models) {
  const small = () => [{ call: "write", input: { path: "private-path" } }];
  const gateway = await startGateway({ models: { small, ...models }, config: { routes: { coder } } });
  await gateway.talk("responses", { model: "coder", tools: ["write"], store: false }).say("Go.");
  return gateway;
}

test.each(["chat", "responses"])("with store: false, a provider's message goes to the %s client alone", async (api) => {
  const gateway = await startGateway({ models: { small: quoting } });
  const send = (store) => gateway.json(PATHS[api], bodyFor(api, { model: "chat/small", store }));
  expect((await send(false)).body.error.message).toContain("private-prompt");
  expect(await everythingStored(gateway)).not.toContain("private-");
  await send(true);
  const [unstored, stored] = await gateway.turns();
  expect(unstored).toMatchObject({ error: { code: "invalid_request" }, failed_attempts: [{ status: 400 }] });
  expect(stored.error.message).toContain("private-prompt");
});

test("with store: false, the ledger still says why a provider refused the gateway's key", async () => {
  const gateway = await startGateway({ models: { small: () => ({ status: 401, message: "The key has expired." }) } });
  await gateway.json(PATHS.responses, bodyFor("responses", { model: "chat/small", store: false }));
  expect((await gateway.turns())[0].error.message).toContain("expired");
});

test("with store: false, the ledger keeps a checkpoint's advice, and not the arguments that it was about", async () => {
  const gateway = await startWriting({ big: () => `APPROVE. ${ADVICE}` });
  expect(await everythingStored(gateway)).not.toContain("private-");
  expect((await gateway.turns())[0].consultations).toMatchObject([{ advice: expect.stringContaining(ADVICE) }]);
});

test("with store: false, the ledger still says why an advisor failed, since the client is not told", async () => {
  const gateway = await startWriting({ big: () => ({ status: 400, message: "Your credit balance is too low." }) });
  expect((await gateway.turns())[0].consultations).toMatchObject([{ cause: expect.stringContaining("credit") }]);
});
