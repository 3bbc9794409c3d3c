// Coding agents' sessions, with the shape and size of what Claude Code and Codex send, and filler for their words.
import { randomUUID } from "node:crypto";
import { tool } from "./conversations.mjs";
import { seededProse } from "./prose.mjs";

export const STEPS = 130;
const RESULT_CHARACTERS = 3000;
const STEP_MARK = "Output of step";

const prose = seededProse(21);
const filler = (length) => prose.paragraph(length / 40).slice(0, length);
const tools = (count, length) => prose.many(count, (index) => ({ ...tool(prose, index), description: filler(length) }));
const results = prose.many(STEPS, (step) => {
  const output = (step % 4 ? prose.source : prose.shell)(100).slice(0, RESULT_CHARACTERS);
  return `${STEP_MARK} ${step + 1}.\n${output}`;
});

/** The call that the mock makes at each step. Throws unless the request holds every result so far. */
export function nextCall(body) {
  const steps = body.match(new RegExp(`${STEP_MARK} \\d+`, "g")) ?? [];
  if (steps.some((mark, index) => mark !== `${STEP_MARK} ${index + 1}`)) throw new Error("A result is missing.");
  return callAt(steps.length);
}

function callAt(step) {
  const json = JSON.stringify({ path: `src/part-${step}.ts`, limit: 200 });
  return { tool: "Read", deltas: json.match(/.{1,8}/g), arguments: json };
}

const CACHED = { cache_control: { type: "ephemeral" } };
const text = (words, type = "text") => ({ type, text: words });

/** An agent has its `dialect`, `headers(session)`, the `fields` that never change, and the items of its history. */
export const claudeCode = {
  dialect: "messages",
  list: "messages",
  headers: (session) => ({
    "user-agent": "claude-cli/2.1.358 (external, sdk-cli)",
    "x-claude-code-session-id": session,
    "anthropic-version": "2023-06-01",
    "anthropic-beta": "claude-code-20250219,interleaved-thinking-2025-05-14,context-management-2025-06-27",
  }),
  fields: {
    system: [
      { ...text(filler(60)), ...CACHED },
      { ...text(filler(6800)), ...CACHED },
    ],
    tools: tools(13, 2300).map(({ name, description, schema }, index) => ({
      name: index ? name : "Read",
      description,
      input_schema: schema,
    })),
    max_tokens: 32_000,
    thinking: { type: "adaptive", display: "omitted" },
    output_config: { effort: "high" },
  },
  opening: [
    { role: "user", content: [text(`<system-reminder>\n${filler(9900)}\n</system-reminder>`), text(filler(200))] },
  ],
  step: (id, { tool: name, arguments: json }, content, isLast) => [
    { role: "assistant", content: [{ type: "tool_use", id, name, input: JSON.parse(json) }] },
    { role: "user", content: [{ tool_use_id: id, type: "tool_result", content, ...(isLast && CACHED) }] },
  ],
};

const input = (role, words) => ({ type: "message", role, content: [text(words, "input_text")] });

export const codex = {
  dialect: "responses",
  list: "input",
  headers: (session) => ({
    "user-agent": "codex_exec/0.177.4",
    originator: "codex_exec",
    "session-id": session,
    "thread-id": session,
    "x-codex-turn-metadata": JSON.stringify({ session_id: session, request_kind: "turn", thread_source: "user" }),
  }),
  fields: {
    tools: tools(16, 700).map(({ name, description, schema }, index) => ({
      type: "function",
      name: index ? name : "Read",
      description,
      parameters: schema,
    })),
    tool_choice: "auto",
    parallel_tool_calls: true,
    reasoning: { summary: "auto" },
    store: false,
    include: ["reasoning.encrypted_content"],
  },
  opening: [
    input("developer", filler(17_000)),
    input("developer", filler(4500)),
    input("user", `<environment_context>\n${filler(420)}\n</environment_context>`),
    input("user", filler(200)),
  ],
  step: (call_id, { tool: name, arguments: json }, output) => [
    { type: "function_call", name, arguments: json, call_id },
    { type: "function_call_output", call_id, output },
  ],
};

/**
 * Plays one session. `send({ body, headers, expected })` gives the reply. Each step adds the call, under the id that
 * the gateway gave it, and a result; Claude Code also moves its cache mark to that result.
 */
export async function playSession(agent, model, send) {
  const headers = agent.headers(randomUUID());
  const items = (list) => Buffer.from(`,${JSON.stringify(list).slice(1, -1)}`);
  const head = JSON.stringify({ model, stream: true, [agent.list]: agent.opening }).slice(0, -"]}".length);
  const tail = Buffer.from(`],${JSON.stringify(agent.fields).slice(1)}`);
  const history = [Buffer.from(head)];
  let addedBy = () => Buffer.alloc(0);
  for (let step = 0; step < STEPS; step++) {
    const expected = callAt(step);
    const { callId } = await send({ body: Buffer.concat([...history, addedBy(true), tail]), headers, expected });
    history.push(addedBy(false));
    addedBy = (isLast) => items(agent.step(callId, expected, results[step], isLast));
  }
}
