import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { recordsServerConfig } from "../support/records-server.js";
import { shows, withBrowser } from "./browser.js";

const open = withBrowser();

test("a long integer keeps its digits on the page and in a person's edit", async () => {
  const input = '{"order":7310945826104857601,"range":["a",1]}';
  const gateway = await startGateway({
    models: { doer: ({ results }) => (results.length ? "Done." : [{ call: "db__find", input }]) },
    config: {
      mcp_servers: { db: recordsServerConfig },
      agents: { dba: { model: "chat/doer", mode: "direct", mcp_servers: ["db"] } },
    },
  });
  await gateway.json("/v1/runs", { agent: "dba", task: "Find it." });
  const page = await open(gateway);
  await page.visit("runs");
  await shows(page.card("Approve this call?"), '"order": 7310945826104857601');
  await page.button("Edit").click();
  const box = page.getByLabel("Arguments to use instead");
  await box.fill((await box.inputValue()).replace('"a"', '"b"'));
  await page.button("Approve as edited").click();
  await shows(page.locator("main"), "Nothing is waiting", "completed");
  expect(gateway.upstream.requests.at(-1).results[0]).toContain(`\n${input.replace('"a"', '"b"')}`);
});
