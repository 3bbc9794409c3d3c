import { expect, test } from "vitest";
import { call, inTurn, PRICES, startRoute } from "../support/routes.js";

const FOUND = "Node 24 is out (https://nodejs.org/blog).";
const CLAUDE = { "x-claude-code-session-id": "one" };
const searching = (small, { route, searches = true } = {}) =>
  startRoute({
    up: "chat",
    route,
    advisor: { model: "messages/big" },
    models: { small, big: () => FOUND },
    config: { models: { ...PRICES, big: { ...PRICES.big, web_search: searches } } },
  });
const claudeSearches = (gateway) =>
  gateway.json(
    "/v1/messages",
    {
      model: "coder",
      max_tokens: 1000,
      tools: [{ type: "web_search_20250305", name: "web_search", max_uses: 8 }],
      messages: [{ role: "user", content: "Perform a web search for the query: node password=Xk93-mPq81zz" }],
    },
    { headers: CLAUDE },
  );

test("Claude Code's search request goes, masked, to the model of the route that can search", async () => {
  const gateway = await searching(() => "From memory.");
  expect((await claudeSearches(gateway)).body.content).toMatchObject([{ text: FOUND }]);
  const [seen] = gateway.briefs();
  expect([seen.body.tools, seen.has("Xk93-mPq81zz")]).toMatchObject([[{ type: "web_search_20250305" }], false]);
  expect(gateway.rounds()).toEqual([]);
  expect(await gateway.turns()).toMatchObject([{ iterations: [{ assist: "web_search", model: "messages/big" }] }]);
});

test.each([
  [{ searches: false }, "no other model of coder has"],
  [{ route: { budget: { usd: 0.001 } } }, "budget has no room"],
])("with %j it is told that there is no search, and gets no answer from memory", async (options, why) => {
  const gateway = await searching(() => "From memory.", options);
  expect(await claudeSearches(gateway)).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining(why) } },
  });
  expect(gateway.upstream.requests).toEqual([]);
});

test("its search request doesn't start the task's budget afresh", async () => {
  const small = inTurn([call("advisor")], [call("read")], [call("advisor")], "Done.");
  const gateway = await searching(small, { route: { budget: { per_task: { consultations: 1 } } } });
  const chat = gateway.agent("messages", { headers: CLAUDE });
  const reply = await chat.say("Fix it.");
  await claudeSearches(gateway);
  await chat.answer(reply, "ok");
  expect((await gateway.consultations()).map(({ error }) => error)).toEqual([undefined, "budget_exceeded"]);
});

test("a search tool beside the client's own becomes a function that the other model answers", async () => {
  const gateway = await searching(
    inTurn([call("web_search", { query: "latest node" }), call("web_search")], "It is 24."),
  );
  const chat = gateway.agent("responses", { tools: ["read", { type: "web_search" }] });
  expect(await chat.say("Which Node is the latest?")).toMatchObject({ texts: ["It is 24."], calls: [] });
  expect(
    gateway.briefs().map((seen) => [seen.has("latest node"), seen.has("Which Node"), seen.has("web_search_")]),
  ).toEqual([[true, false, true]]);
  expect(gateway.rounds()[1].results).toEqual([FOUND, expect.stringContaining('"query"')]);
});
