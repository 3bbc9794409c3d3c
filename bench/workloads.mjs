import { agentTranscript, greeting, quoted } from "./conversations.mjs";
import { ADVICE, ANSWER, HELLO } from "./mock/models.mjs";
import { claudeCode, codex } from "./sessions.mjs";

/**
 * A workload names the dialects of its `client` and its `upstream`, and how many `clients` run at once. `calls(server)`
 * lists the requests of one turn, each with the reply that it expects; a session has an `agent` instead.
 * Models are those of `mock/models.mjs`.
 */
const chatToMessages = { client: "chat", upstream: "messages" };

const streamed = (model, conversation, expected) => ({ request: { model, stream: true, ...conversation }, expected });
const unstreamed = (model, conversation, expected) => ({
  request: { model, stream: false, ...conversation },
  expected,
});

export const small = {
  ...chatToMessages,
  name: "S",
  title: "small request",
  clients: 16,
  calls: () => [unstreamed("brief", greeting, HELLO)],
};

export const smallStream = {
  ...chatToMessages,
  title: "small stream",
  calls: () => [streamed("brief", greeting, HELLO)],
};

export const heldStream = { ...chatToMessages, calls: () => [streamed("held", greeting, HELLO)] };

const paced = {
  ...chatToMessages,
  name: "Tp",
  title: "200 deltas, 2 ms apart",
  clients: 16,
  target: { timesLess: 1 },
  calls: () => [streamed("paced", greeting, ANSWER)],
};

const coder = { executor: "agent", advisors: [{ model: "brief" }], checkpoints: { stuck: 3, done: true } };

const session = (name, title, agent, upstream) => ({
  name,
  title,
  agent,
  client: agent.dialect,
  upstream,
  clients: 4,
  config: { routes: { coder } },
  target: { timesLess: 2.5 },
});

/** Each of these is a row of CPU time per turn. */
export const workloads = [
  session("claude", "Claude Code session, Messages upstream", claudeCode, "messages"),
  session("claude-chat", "Claude Code session, Chat upstream", claudeCode, "chat"),
  session("codex", "Codex session, Messages upstream", codex, "messages"),
  session("codex-chat", "Codex session, Chat upstream", codex, "chat"),
  small,
  {
    ...chatToMessages,
    name: "Tb",
    title: "200 deltas in one write",
    clients: 16,
    target: { timesLess: 2 },
    calls: () => [streamed("burst", greeting, ANSWER)],
  },
  paced,
  // Sixteen paced clients take only 400 turns during the warm-up, so V8 is still compiling when they are measured.
  { ...paced, name: "Tp-warm", title: "the same, warmed by 200 clients", warmingClients: 200, target: undefined },
  {
    ...chatToMessages,
    name: "L",
    title: "400 KB transcript never seen before",
    clients: 4,
    calls: () => [streamed("reader", agentTranscript(), ANSWER)],
  },
  {
    ...chatToMessages,
    name: "L10",
    title: "ten times L",
    clients: 4,
    target: { atMostTimes: 12, of: "L" },
    calls: () => [streamed("reader", agentTranscript(10), ANSWER)],
  },
  {
    ...chatToMessages,
    name: "advisor",
    title: "advisor turn on L (3 upstream calls)",
    clients: 4,
    calls: (server) => (server.consults ? consultedByGateway : consultedByClient)(agentTranscript()),
  },
];

function consultedByGateway(transcript) {
  const advisor = { type: "conferee:advisor", parameters: { model: "mentor", forward_transcript: true } };
  return [streamed("asker", { ...transcript, serverTools: [advisor] }, ANSWER)];
}

function consultedByClient(transcript) {
  const advisor = { name: "advisor", description: "Ask a stronger model.", schema: { type: "object", properties: {} } };
  const asking = { ...transcript, tools: [...transcript.tools, advisor] };
  const brief = { system: "Advise the agent.", messages: [{ role: "user", text: quoted(transcript) }] };
  const consultation = [
    { role: "assistant", text: "", call: { id: "call_advisor", name: "advisor", input: {} } },
    { role: "tool", id: "call_advisor", text: ADVICE.text },
  ];
  return [
    streamed("asker", asking, { tool: "advisor" }),
    unstreamed("mentor", brief, ADVICE),
    streamed("asker", { ...asking, messages: [...asking.messages, ...consultation] }, ANSWER),
  ];
}
