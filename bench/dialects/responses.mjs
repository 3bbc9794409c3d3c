import { event, newId } from "./wire.mjs";

export const responses = {
  path: "/v1/responses",

  writeRequest: ({ model, stream, system, tools, serverTools = [], messages, previous }) => ({
    model,
    stream,
    max_output_tokens: 1024,
    instructions: system,
    previous_response_id: previous,
    input: messages.flatMap(writeItems),
    tools: tools && [...tools.map(writeTool), ...serverTools],
  }),

  readReply,

  /** The last event repeats the reply, and the deltas must agree with it. */
  readStream(data) {
    const events = data.map((json) => JSON.parse(json));
    if (events.at(-1)?.type !== "response.completed") return { complete: false };
    const reply = readReply(events.at(-1).response);
    const streamed = events.map(({ delta }) => delta ?? "").join("");
    return { ...reply, complete: reply.complete && streamed === reply.text + reply.arguments };
  },

  writeReply,

  writeStream(model, reply, inputTokens) {
    const response = writeReply(model, reply, inputTokens);
    const [item] = response.output;
    const blank = { ...item, status: "in_progress", ...(reply.tool ? { arguments: "" } : { content: [] }) };
    const events = [
      ["created", { response: { ...response, status: "in_progress", output: [], usage: null } }],
      ["output_item.added", { output_index: 0, item: blank }],
      ...(reply.tool ? callEvents : textEvents)(item, reply.deltas),
      ["output_item.done", { output_index: 0, item }],
      ["completed", { response }],
    ];
    return events.map(([type, fields], sequence_number) => event(`response.${type}`, { sequence_number, ...fields }));
  },
};

function callEvents(item, deltas) {
  const at = { item_id: item.id, output_index: 0 };
  return [
    ...deltas.map((delta) => ["function_call_arguments.delta", { delta, ...at }]),
    ["function_call_arguments.done", { arguments: item.arguments, ...at }],
  ];
}

function textEvents({ id, content: [part] }, deltas) {
  const at = { item_id: id, output_index: 0, content_index: 0 };
  return [
    ["content_part.added", { part: { ...part, text: "" }, ...at }],
    ...deltas.map((delta) => ["output_text.delta", { delta, ...at }]),
    ["output_text.done", { text: part.text, ...at }],
    ["content_part.done", { part, ...at }],
  ];
}

function writeItems({ role, text, image, call, id }) {
  if (role === "tool") return [{ type: "function_call_output", call_id: id, output: text }];
  if (image) {
    const picture = { type: "input_image", image_url: `data:image/png;base64,${image}` };
    return [{ role, content: [{ type: "input_text", text }, picture] }];
  }
  const said = text ? [{ role, content: text }] : [];
  if (!call) return said;
  return [...said, { type: "function_call", call_id: call.id, name: call.name, arguments: JSON.stringify(call.input) }];
}

function writeTool({ name, description, schema }) {
  return { type: "function", name, description, parameters: schema };
}

function readReply({ id, output, status }) {
  const call = output.find(({ type }) => type === "function_call");
  return {
    id,
    text: output.flatMap(({ content = [] }) => content.map(({ text }) => text)).join(""),
    tool: call?.name,
    callId: call?.call_id,
    arguments: call?.arguments ?? "",
    complete: status === "completed",
  };
}

function writeReply(model, { text, deltas, tool }, inputTokens) {
  const item = tool
    ? { id: newId("fc"), type: "function_call", call_id: newId("call"), name: tool, arguments: deltas.join("") }
    : {
        id: newId("msg"),
        type: "message",
        role: "assistant",
        content: [{ type: "output_text", text, annotations: [] }],
      };
  return {
    id: newId("resp"),
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: "completed",
    output: [{ status: "completed", ...item }],
    usage: { input_tokens: inputTokens, output_tokens: deltas.length, total_tokens: inputTokens + deltas.length },
  };
}
