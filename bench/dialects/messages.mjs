import { randomUUID } from "node:crypto";

export const messages = {
  path: "/v1/messages",

  writeRequest: ({ model, stream, system, tools, serverTools = [], messages }) => ({
    model,
    stream,
    max_tokens: 1024,
    system,
    messages: messages.map(writeMessage),
    tools: tools && [...tools.map(writeTool), ...serverTools],
  }),

  readReply: ({ content, stop_reason }) => ({
    text: content.map((block) => block.text ?? "").join(""),
    tool: content.find((block) => block.type === "tool_use")?.name,
    complete: stop_reason === "end_turn" || stop_reason === "tool_use",
  }),

  readStream(data) {
    const events = data.map((json) => JSON.parse(json));
    return {
      text: events.map(({ delta }) => delta?.text ?? "").join(""),
      tool: events.find((event) => event.content_block?.type === "tool_use")?.content_block.name,
      complete: events.at(-1)?.type === "message_stop",
    };
  },

  writeReply,

  /** Gives each event's wire text. */
  writeStream(model, reply, inputTokens) {
    const { content, stop_reason, usage, ...message } = writeReply(model, reply, inputTokens);
    const deltas = reply.tool
      ? [{ type: "input_json_delta", partial_json: "{}" }]
      : reply.deltas.map((text) => ({ type: "text_delta", text }));
    return [
      event("message_start", {
        message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
      }),
      event("content_block_start", { index: 0, content_block: reply.tool ? content[0] : { type: "text", text: "" } }),
      ...deltas.map((delta) => event("content_block_delta", { index: 0, delta })),
      event("content_block_stop", { index: 0 }),
      event("message_delta", { delta: { stop_reason, stop_sequence: null }, usage }),
      event("message_stop"),
    ];
  },
};

function writeMessage({ role, text, call, id }) {
  if (role === "tool") return { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: text }] };
  if (!call) return { role, content: text };
  return { role, content: [...(text ? [{ type: "text", text }] : []), { type: "tool_use", ...call }] };
}

function writeTool({ name, description, schema }) {
  return { name, description, input_schema: schema };
}

function writeReply(model, { text, deltas, tool }, inputTokens) {
  const id = randomUUID().slice(-12);
  return {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model,
    content: [tool ? { type: "tool_use", id: `toolu_${id}`, name: tool, input: {} } : { type: "text", text }],
    stop_reason: tool ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: {
      input_tokens: inputTokens,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      output_tokens: deltas?.length ?? 10,
    },
  };
}

function event(type, fields) {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}
