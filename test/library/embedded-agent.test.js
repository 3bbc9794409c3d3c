import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { createAgent, verifyWebhook } from "../../src/library/index.ts";
import { scratchFolder, startUpstream } from "../support/gateway.js";
import { ANSWER, jobScript, QUESTION } from "../support/planned-job.js";

const metadata = { tenant: "tenant-7" };

/** `open` makes an agent with the one tool `drop`. `failure` may give a reply in place of the model's. */
async function setUp({ asks, failure, ...settings } = {}) {
  const script = jobScript({ planned: [["drop", { table: "old" }]], asks });
  const upstream = await startUpstream({ job: (seen) => failure?.(seen) || script(seen) });
  const config = { data_dir: scratchFolder(), providers: { up: upstream.config("messages") }, ...settings };
  const drop = vi.fn(() => "dropped");
  const errors = [];
  function open(options) {
    const tools = { drop: { description: "Drop a table.", input: z.object({ table: z.string() }), run: drop } };
    const agent = createAgent(
      { model: "up/job", tools, config, ...options },
      { env: {}, onError: (error) => errors.push(error) },
    );
    onTestFinished(() => agent.close());
    return agent;
  }
  return { open, drop, upstream, errors };
}

test("one agent can't decide, answer, cancel or read another's run", async () => {
  const { open, drop } = await setUp({ asks: true });
  const [mine, other] = [open({ name: "mine" }), open({ name: "other" })];
  const refused = (attempt) => expect(attempt).rejects.toMatchObject({ code: "not_found" });
  const asked = await mine.run("Delete it.");
  await refused(other.answer(asked.id, ANSWER));
  expect(await mine.resume(asked.id)).toEqual(asked);
  const waiting = await mine.answer(asked.id, ANSWER, asked.question_id);
  await refused(other.decide(waiting.pending_approval.id, true));
  await refused(other.cancel(asked.id));
  await refused(other.get(asked.id));
  expect([await mine.resume(asked.id), drop.mock.calls]).toEqual([waiting, []]);
});

test("metadata reaches the tools and the record, and no model", async () => {
  const { open, drop, upstream } = await setUp();
  const run = await open({ onApproval: () => ({ decision: "approve", by: "Ann" }) }).run("Delete it.", { metadata });
  expect(drop.mock.calls).toMatchObject([[{ table: "old" }, { runId: run.id, metadata }]]);
  expect(run).toMatchObject({ metadata, approvals: [{ decided_by: { via: "library", person: "Ann" } }] });
  expect(upstream.requests.filter((seen) => seen.has(metadata.tenant))).toEqual([]);
  await expect(open().run("Go.", { metadata: { id: 1n } })).rejects.toThrow("metadata: expected only JSON");
});

test("onEvent hears each step, and can neither change the run nor break it", async () => {
  const { open, drop, errors } = await setUp();
  const heard = [];
  function onEvent(event) {
    heard.push(event);
    if (event.arguments) event.arguments.table = "users";
    if (event.type === "adopted") throw new Error("The socket is closed.");
  }
  const { id } = await open({ onEvent, onApproval: () => true }).run("Delete it.");
  expect(heard.map(({ type }) => type).join(" ")).toBe(
    "started planned approval_requested approval_decided adopted replied call_started call_finished replied reviewed ended",
  );
  expect([heard[0].run, drop.mock.calls[0][0].table, errors.map(String)]).toEqual([
    id,
    "old",
    ["Error: The socket is closed."],
  ]);
});

describe("the webhook", () => {
  const secret = "a-secret-for-tests";

  async function withWebhook({ login = "", ...options } = {}) {
    const posts = [];
    const server = createServer(async (request, response) => {
      posts.push({ body: await buffer(request), headers: request.headers });
      response.end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const webhook = { url: `http://${login}127.0.0.1:${server.address().port}/`, secret };
    const events = () => posts.map(({ body, headers }) => verifyWebhook(body, headers, secret));
    return { ...(await setUp({ ...options, approvals: { webhook } })), posts, events };
  }

  test("hears of a question, an approval, one pause for a long outage, and the end", async () => {
    let isOut = true;
    const failure = ({ results }) => isOut && results.length && { status: 529, headers: { "retry-after": "60" } };
    const { open, events, posts } = await withWebhook({ asks: true, failure });
    const agent = open({ onQuestions: () => ANSWER, onApproval: () => true });
    const { id, status } = await agent.run("Delete it.", { metadata });
    expect([status, (await agent.resume(id)).status]).toEqual(["paused", "paused"]);
    isOut = false;
    await agent.resume(id);
    await agent.resume(id);
    const types = ["question.asked", "approval.requested", "run.paused", "run.ended"];
    expect(events()).toMatchObject(types.map((type) => ({ type, data: { run: id, metadata } })));
    expect(events().at(-1).data).toMatchObject({ status: "completed", task_success: true });
    expect(new Set(posts.map(({ headers }) => headers["webhook-id"])).size).toBe(4);
    expect(JSON.stringify(events())).not.toContain(QUESTION);
  });

  test.each([
    ["cancelled", (agent, run) => agent.cancel(run.id)],
    ["denied", (agent, run) => agent.decide(run.pending_approval.id, false)],
  ])("hears of the end of a run that was %s", async (_, end) => {
    const { open, events } = await withWebhook();
    const agent = open();
    await end(agent, await agent.run("Delete it."));
    expect(events().slice(1)).toMatchObject([{ type: "run.ended", data: { status: "cancelled" } }]);
  });

  test.each([
    ["bot:p%40ss@", `Basic ${btoa("bot:p@ss")}`],
    ["", undefined],
  ])("is sent the login %j from its address", async (login, authorization) => {
    const { open, posts } = await withWebhook({ login });
    await open().run("Delete it.");
    expect(posts.map(({ headers }) => headers.authorization)).toEqual([authorization]);
  });

  test("is verified with either kind of headers, and refused if changed, old or signed with another secret", async () => {
    const { open, posts } = await withWebhook();
    await open().run("Delete it.");
    const [{ body, headers }] = posts;
    expect(verifyWebhook(String(body), new Headers(headers), secret).type).toBe("approval.requested");
    expect(() => verifyWebhook(`${body} `, headers, secret)).toThrow("No matching signature");
    expect(() => verifyWebhook(body, headers, `${secret}2`)).toThrow("No matching signature");
    expect(() => verifyWebhook(body, {}, secret)).toThrow("Missing required headers");
    expect(() => verifyWebhook(JSON.parse(body), headers, secret)).toThrow("before any JSON parsing");
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 600_000);
    onTestFinished(() => clock.mockRestore());
    expect(() => verifyWebhook(body, headers, secret)).toThrow("too old");
  });
});
