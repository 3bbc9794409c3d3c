import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { toolOutputOf } from "../../src/tools/mcp-output.ts";
import { startGateway } from "../support/gateway.js";
import { answerTo, FOUND, PNG, recordsServerConfig } from "../support/records-server.js";
import { soon } from "../support/runs.js";

const [ASKED, EDITED] = ["7310945826104857601", "7310945826104857602"];

async function overHttp(type, frame) {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const answer = answerTo(await text(request));
    return answer
      ? response.writeHead(200, { "content-type": type }).end(frame(answer))
      : response.writeHead(202).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}` };
}

/** Starts a run whose executor makes one call with these arguments, and waits until it ends or asks a person. */
async function runCalling(input, db = recordsServerConfig, onResult = () => "Done.") {
  const gateway = await startGateway({
    models: { doer: (seen) => (seen.results.length ? onResult(seen) : [{ call: "db__find", input }]) },
    config: { mcp_servers: { db }, agents: { dba: { model: "messages/doer", mode: "direct", mcp_servers: ["db"] } } },
  });
  const { id } = (await gateway.json("/v1/runs", { agent: "dba", task: "Find it." })).body;
  const settled = () =>
    soon(async () => {
      const shown = await (await gateway.send(`/v1/runs/${id}`)).text();
      return JSON.parse(shown).status !== "running" && shown;
    });
  const shown = await settled();
  const decide = (body) => gateway.admin(`/approvals/${JSON.parse(shown).pending_approval.id}`, body).then(settled);
  return { gateway, id, shown, decide };
}

test.each([
  ["stdio", () => recordsServerConfig],
  ["HTTP", () => overHttp("application/json", (json) => json)],
  ["HTTP events", () => overHttp("text/event-stream", (json) => `id: ${FOUND}\ndata: ${json}\n\n`)],
])("over %s, long integers survive an approval, an edit, the call and its result", async (_, server) => {
  const { gateway, id, shown, decide } = await runCalling(`{"order":${ASKED}}`, await server());
  expect(shown).toContain(`"arguments":{"order":${ASKED}}`);
  await gateway.restart();
  await decide(`{"decision":"approve","arguments":{"order":${EDITED}}}`);
  const told = gateway.upstream.requests.at(-1);
  expect(told.results[0]).toContain(`\n{"order":${EDITED}}\n{"order":${FOUND},"range":["a",1]}`);
  expect(told.has(PNG)).toBe(true);
  const events = await (await gateway.send(`/v1/runs/${id}/events`)).text();
  expect([events.includes(`"order":${EDITED}`), events.includes(PNG)]).toEqual([true, false]);
});

test("a tuple is checked by JSON Schema 2020-12", async () => {
  expect(JSON.parse((await runCalling({ range: ["a", 1] })).shown).pending_approval).toMatchObject({
    tool: "db__find",
  });
  const { gateway } = await runCalling({ range: [1, "a"] });
  expect(gateway.upstream.requests.at(-1).results[0]).toMatch(/don't fit.*range\/0 must be string/);
});

test("an executor that takes no images goes on without a result's", async () => {
  const textOnly = (seen) => (seen.has(PNG) ? { status: 400, message: "doer is not a multimodal model" } : "Done.");
  const { decide } = await runCalling({}, recordsServerConfig, textOnly);
  expect(JSON.parse(await decide({ decision: "approve" })).status).toBe("completed");
});

test("structured content that the text repeats is given once", () => {
  const given = (said, structuredContent) =>
    toolOutputOf({ content: [{ type: "text", text: said }], structuredContent }).text;
  expect([given('{ "a": 1 }', { a: 1 }), given("three", { result: "three" })]).toEqual(['{ "a": 1 }', "three"]);
});
