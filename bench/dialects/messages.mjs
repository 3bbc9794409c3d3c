import { event, newId } from "./wire.mjs";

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

  readReply({ content, stop_reason }) {
    const call = content.find((block) => block.type === "tool_use");
    return {
      text: content.map((block) => block.text ?? "").join(""),
      tool: call?.name,
      callId: call?.id,
      arguments: call ? JSON.stringify(call.input) : "",
      complete: stop_reason === "end_turn" || stop_reason === "tool_use",
    };
  },

  readStream(data) {
    const events = data.map((json) => JSON.parse(json));
    const call = events.find((event) => event.content_block?.type === "tool_use")?.content_block;
    return {
      text: events.map(({ delta }) => delta?.text ?? "").join(""),
      tool: call?.name,
      callId: call?.id,
      arguments: events.map(({ delta }) => delta?.partial_json ?? "").join(""),
      complete: events.at(-1)?.type === "message_stop",
    };
  },

  writeReply,

  writeStream(model, reply, inputTokens) {
    const { content, stop_reason, usage, ...message } = writeReply(model, reply, inputTokens);
    const blank = { ...content[0], ...(reply.tool ? { input: {} } : { text: "" }) };
    const deltas = reply.deltas.map((text) =>
      reply.tool ? { type: "input_json_delta", partial_json: text } : { type: "text_delta", text },
    );
    return [
      event("message_start", {
        message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
      }),
      event("content_block_start", { index: 0, content_block: blank }),
      ...deltas.map((delta) => event("content_block_delta", { index: 0, delta })),
      event("content_block_stop", { index: 0 }),
      event("message_delta", { delta: { stop_reason, stop_sequence: null }, usage }),
      event("message_stop"),
    ];
  },
};

function writeMessage({ role, text, image, call, id }) {
  if (role === "tool") return { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: text }] };
  if (image) {
    const picture = { type: "image", source: { type: "base64", media_type: "image/png", data: image } };
    return { role, content: [{ type: "text", text }, picture] };
  }
  if (!call) return { role, content: text };
  return { role, content: [...(text ? [{ type: "text", text }] : []), { type: "tool_use", ...call }] };
}

function writeTool({ name, description, schema }) {
  return { name, description, input_schema: schema };
}

function writeReply(model, { text, deltas, tool }, inputTokens) {
  const call = tool && { type: "tool_use", id: newId("toolu"), name: tool, input: JSON.parse(deltas.join("")) };
  return {
    id: newId("msg"),
    type: "message",
    role: "assistant",
    model,
    content: [call ?? { type: "text", text }],
    stop_reason: tool ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: {
      input_tokens: inputTokens,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      output_tokens: deltas.length,
    },
  };
}
