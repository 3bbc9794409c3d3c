import OpenAI from "openai";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { ADVICE, DIALECTS, expectEachToExtendTheLast } from "../support/scripts.js";

async function start(up = "chat", content) {
  const routes = { coder: { executor: `${up}/small`, advisors: [{ model: "chat/big" }] } };
  const gateway = await startGateway({ config: { routes, content } });
  const { responses } = new OpenAI({ baseURL: `${gateway.url}/v1`, apiKey: "unused", maxRetries: 0 });
  const create = (input, fields) => responses.create({ model: "coder", input, ...fields });
  return { gateway, responses, create };
}

const userTexts = ({ parts }) =>
  parts.filter(({ role, kind }) => role === "user" && kind === "text").map(({ text }) => text);
const referencesTo = ({ output }) => output.map(({ id }) => ({ type: "item_reference", id }));
const notFound = (words) => ({ status: 404, message: expect.stringContaining(words) });

test.each(DIALECTS)("previous_response_id continues a chain across a restart, on %s", async (up) => {
  const { gateway, create } = await start(up);
  const first = await create("One.");
  const second = await create("Two.", { previous_response_id: first.id });
  await gateway.restart();
  await create("Three.", { previous_response_id: second.id });
  const requests = gateway.upstream.requestsTo("small");
  expectEachToExtendTheLast(requests);
  expect(userTexts(requests.at(-1))).toEqual(["One.", "Two.", "Three."]);
  expect(requests.at(-1).has(ADVICE)).toBe(true);
  expect(requests.at(-1).body.previous_response_id).toBeUndefined();
});

test("a branch of a chain doesn't see its sibling", async () => {
  const { gateway, create } = await start();
  const { id } = await create("One.");
  for (const input of ["Left.", "Right."]) await create(input, { previous_response_id: id });
  expect(userTexts(gateway.upstream.requests.at(-1))).toEqual(["One.", "Right."]);
});

test.each(DIALECTS)("item references stand for a reply and its hidden rounds, on %s", async (up) => {
  const { gateway, create } = await start(up);
  const first = await create("One.");
  await create([{ role: "user", content: "One." }, ...referencesTo(first), { role: "user", content: "Two." }]);
  expectEachToExtendTheLast(gateway.upstream.requestsTo("small"));
  expect(gateway.upstream.requestsTo("big")).toHaveLength(1);
});

test("a reference to an id that the provider reused is refused", async () => {
  const { gateway, create } = await start();
  const item = (text) => ({
    type: "message",
    id: "msg_0",
    role: "assistant",
    content: [{ type: "output_text", text }],
  });
  gateway.upstream.models.echo = (seen) => ({
    json: { status: "completed", output: [item(`Re: ${userTexts(seen)}`)] },
  });
  const model = "responses/echo";
  const first = await create("One.", { model });
  await create("Other.", { model });
  await expect(create(referencesTo(first), { model })).rejects.toMatchObject(notFound("share its id"));
});

test("a streamed response reads back as it was sent", async () => {
  const { create, responses } = await start();
  let last;
  for await (const event of await create("One.", { stream: true })) last = event;
  expect(await responses.retrieve(last.response.id)).toMatchObject(last.response);
});

test.each([
  ["deleted", {}, undefined, "been deleted"],
  ["made with store: false", { store: false }, undefined, "store: false"],
  ["made with content storage off", {}, { store: false }, "stores no content"],
])("a response that was %s can't be read, continued, referred to or deleted", async (how, fields, content, why) => {
  const { create, responses } = await start("chat", content);
  const first = await create("One.", fields);
  if (how === "deleted") await responses.delete(first.id);
  await expect(responses.retrieve(first.id)).rejects.toMatchObject(notFound(why));
  await expect(responses.delete(first.id)).rejects.toMatchObject(notFound(why));
  await expect(create("Two.", { previous_response_id: first.id })).rejects.toMatchObject(
    notFound("previous_response_id"),
  );
  await expect(create(referencesTo(first))).rejects.toMatchObject(notFound(first.output[0].id));
});

test("deleting a response deletes its hidden rounds, and no other's", async () => {
  const { create, responses, gateway } = await start();
  const [kept, deleted] = [await create("One."), await create("Two.")];
  await responses.delete(deleted.id);
  const replay = (content, { output }) =>
    create([{ role: "user", content }, ...output, { role: "user", content: "More." }]);
  await replay("One.", kept);
  await replay("Two.", deleted);
  expect((await gateway.turns()).slice(2).map(({ restored }) => restored)).toEqual([1, undefined]);
});

test("a chain with a deleted link names that link", async () => {
  const { create, responses } = await start();
  const first = await create("One.");
  const second = await create("Two.", { previous_response_id: first.id });
  await responses.delete(first.id);
  await expect(create("Three.", { previous_response_id: second.id })).rejects.toMatchObject(notFound(first.id));
});

test("one key's responses are not found with another", async () => {
  const { gateway, create } = await start();
  const { id, output } = await create("One.");
  const { responses } = gateway.engine;
  for (const method of ["read", "history", "delete"])
    await expect(responses[method]("other", id)).rejects.toMatchObject({ status: 404 });
  await expect(responses.items("other", [output[0].id])).rejects.toMatchObject({ status: 404 });
});
