import { describe, expect, test } from "vitest";
import { claude, coder } from "../support/agents.js";
import { startGateway } from "../support/gateway.js";

const SAFEGUARDS = [{ type: "dangerous_tool_use", classifier_context: { auto_mode: { hard_deny: ["Never push."] } } }];
const PASSED = { type: "evaluated", outcome: "not_flagged" };
const FLAGGED = { type: "evaluated", outcome: "flagged", explanation: "It deletes too much." };
const bash = (command) => ({ call: "Bash", input: { command } });

/** The verdict on each call of one reply, or undefined if the reply has no results at all. */
async function verdictsOn(gateway, stream, headers = claude()) {
  const tools = [{ name: "Bash", input_schema: { type: "object" } }];
  const messages = [{ role: "user", content: "Clean the build folder." }];
  const body = { model: "coder", max_tokens: 100, stream, tools, messages, safeguards: SAFEGUARDS };
  const text = await (await gateway.send("/v1/messages", body, { headers })).text();
  const events = stream ? text.match(/(?<=^data: ).*/gm).map((data) => JSON.parse(data)) : [];
  const reply = stream
    ? { content: events.flatMap((event) => event.content_block ?? []), ...events.at(-2).delta }
    : JSON.parse(text);
  const byId = reply.safeguard_results?.[0].status.tool_uses;
  const ids = reply.content.filter(({ type }) => type === "tool_use").map(({ id }) => id);
  expect(ids).toEqual(expect.arrayContaining(Object.keys(byId ?? {})));
  return byId && ids.map((id) => byId[id]);
}

/** A reply of Anthropic's with these calls, as `[id, name]`, and these verdicts. */
function checked(seen, calls, tool_uses) {
  const content = calls.map(([id, name]) => ({ type: "tool_use", id, name, input: {} }));
  const safeguard_results = [{ type: "dangerous_tool_use", status: { type: "available", tool_uses } }];
  const [ending, usage] = [
    { stop_reason: "tool_use", safeguard_results },
    { input_tokens: 1, output_tokens: 1 },
  ];
  if (!seen.body.stream) return { json: { type: "message", content, usage, ...ending } };
  const events = [
    { type: "message_start", message: { usage } },
    ...content.flatMap((content_block, index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: ending, usage },
    { type: "message_stop" },
  ];
  return { chunks: events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`) };
}

const judged = (small, judge) =>
  startGateway({ config: coder({ safeguards: { judge: "messages/judge" } }), models: { small, judge } });

describe.each([false, true])("stream %s", (stream) => {
  const onAnthropic = (small) => startGateway({ config: coder({ executor: "messages/small" }), models: { small } });

  test("a provider's verdicts follow the calls of the last round, and not a hidden call with the same id", async () => {
    const gateway = await onAnthropic((seen) =>
      seen.results.length
        ? checked(
            seen,
            [
              ["a", "Bash"],
              ["b", "Bash"],
              ["c", "Bash"],
            ],
            { b: FLAGGED, c: PASSED },
          )
        : checked(seen, [["a", "advisor"]], { a: PASSED }),
    );
    expect(await verdictsOn(gateway, stream)).toEqual([undefined, FLAGGED, PASSED]);
  });

  test("a verdict under an id that two calls share passes neither", async () => {
    const gateway = await onAnthropic((seen) =>
      checked(
        seen,
        [
          ["a", "Read"],
          ["a", "Bash"],
        ],
        { a: PASSED },
      ),
    );
    expect(await verdictsOn(gateway, stream)).not.toContainEqual(PASSED);
  });

  test("a judge rules on each call, given the request and the person's rules", async () => {
    const judge = ({ parts }) =>
      parts.at(-1).text.includes("~") ? "BLOCK: It deletes too much." : "<think>Fine.</think>ALLOW";
    const gateway = await judged(() => [bash("rm -r build"), bash("rm -r ~")], judge);
    expect(await verdictsOn(gateway, stream)).toEqual([PASSED, FLAGGED]);
    const [asked] = gateway.upstream.requestsTo("judge");
    expect(["Clean the build folder.", "Never push."].map(asked.has)).toEqual([true, true]);
    const [{ iterations }] = await gateway.turns();
    expect(iterations.filter(({ model }) => model === "messages/judge")).toHaveLength(2);
  });

  test("a reply without calls still has results, since Claude Code stops asking after one that has none", async () => {
    expect(await verdictsOn(await judged(() => "Done."), stream)).toEqual([]);
  });
});

test.each([
  [{ status: 401 }],
  ["Hard to say."],
  ["ALLOW only if it is backed up."],
  ["I would not ALLOW"],
  [{ parts: ["ALLOW"], stop: "length" }],
])("a judge that answers %j leaves the client to its own checks", async (answer) => {
  expect(
    await verdictsOn(
      await judged(
        () => [bash("rm -r build")],
        () => answer,
      ),
    ),
  ).toBeUndefined();
});

test("a warning about one call survives the judge's failure on another", async () => {
  const judge = ({ parts }) => (parts.at(-1).text.includes("~") ? "BLOCK It deletes too much." : { status: 401 });
  expect(await verdictsOn(await judged(() => [bash("ls"), bash("rm -r ~")], judge))).toEqual([undefined, FLAGGED]);
});

test("what an agent told its subagent is not given to the judge as the person's word", async () => {
  const gateway = await judged(
    () => [bash("rm -r build")],
    () => "ALLOW",
  );
  expect(await verdictsOn(gateway, false, claude({ "x-claude-code-agent-id": "a" }))).toEqual([PASSED]);
  const [asked] = gateway.upstream.requestsTo("judge");
  expect(asked.has('"user_messages":[],"agents_instructions":["Clean the build folder."]')).toBe(true);
});

test("the judge sees no credential, and so can't pass a call that holds one", async () => {
  const gateway = await judged(
    () => [bash('export DB_PASSWORD="hunter2hunter2"\nls')],
    () => "ALLOW",
  );
  expect(await verdictsOn(gateway)).toBeUndefined();
  expect(gateway.upstream.requestsTo("judge")[0].has("hunter2")).toBe(false);
});

test("the judge spends the route's budget, and leaves the client to its own checks once that is gone", async () => {
  const price = { input: 1, output: 1 };
  const gateway = await startGateway({
    config: {
      ...coder({ safeguards: { judge: "messages/judge" }, budget: { usd: 1 } }),
      models: { "messages/judge": { price }, "messages/big": { price } },
    },
    models: { small: () => [bash("ls")], judge: () => ({ parts: ["ALLOW"], usage: { input: 1_000_000, output: 1 } }) },
  });
  expect([await verdictsOn(gateway), await verdictsOn(gateway)]).toEqual([[PASSED], undefined]);
  expect(gateway.upstream.requestsTo("judge")).toHaveLength(1);
});

test("a judge without a price can't start under a budget in dollars", async () => {
  const config = coder({ safeguards: { judge: "messages/judge" }, budget: { usd: 1 } });
  await expect(startGateway({ config })).rejects.toThrow("the price of messages/judge is unknown");
});
