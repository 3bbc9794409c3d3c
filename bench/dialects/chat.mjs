import { newId } from "./wire.mjs";

const FINISHED = ["stop", "tool_calls"];

export const chat = {
  path: "/v1/chat/completions",

  writeRequest: ({ model, stream, system, tools, serverTools = [], messages }) => ({
    model,
    stream,
    max_tokens: 1024,
    messages: [...(system ? [{ role: "system", content: system }] : []), ...messages.map(writeMessage)],
    tools: tools && [...tools.map(writeTool), ...serverTools],
  }),

  readReply: ({ choices: [{ message, finish_reason }] }) => ({
    text: message.content ?? "",
    ...readCall(message.tool_calls ?? []),
    complete: FINISHED.includes(finish_reason),
  }),

  readStream(events) {
    const choices = events.slice(0, -1).flatMap((data) => JSON.parse(data).choices ?? []);
    return {
      text: choices.map(({ delta }) => delta?.content ?? "").join(""),
      ...readCall(choices.flatMap(({ delta }) => delta?.tool_calls ?? [])),
      complete: events.at(-1) === "[DONE]" && choices.some((choice) => FINISHED.includes(choice.finish_reason)),
    };
  },

  writeReply,

  writeStream(model, reply, inputTokens) {
    const { choices, usage, ...head } = writeReply(model, reply, inputTokens);
    const chunk = (fields) => `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...fields })}\n\n`;
    const choice = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
    const calling = (fields) => ({ tool_calls: [{ index: 0, ...fields }] });
    const opening = reply.tool ? calling(writeCall(newId("call"), reply.tool, "")) : { content: "" };
    return [
      choice({ role: "assistant", ...opening }),
      ...reply.deltas.map((text) =>
        choice(reply.tool ? calling({ function: { arguments: text } }) : { content: text }),
      ),
      choice({}, choices[0].finish_reason),
      chunk({ choices: [], usage }),
      "data: [DONE]\n\n",
    ];
  },
};

function readCall(pieces) {
  return {
    tool: pieces[0]?.function.name,
    callId: pieces[0]?.id,
    arguments: pieces.map((piece) => piece.function.arguments ?? "").join(""),
  };
}

function writeReply(model, { text = null, deltas, tool }, inputTokens) {
  const tool_calls = tool && [writeCall(newId("call"), tool, deltas.join(""))];
  const message = { role: "assistant", content: text, tool_calls };
  return {
    id: newId("chatcmpl"),
    object: "chat.completion",
    created: Math.floor(Date.now() / 1000),
    model,
    choices: [{ index: 0, message, finish_reason: tool ? "tool_calls" : "stop" }],
    usage: { prompt_tokens: inputTokens, completion_tokens: deltas.length, total_tokens: inputTokens + deltas.length },
  };
}

function writeCall(id, name, json) {
  return { id, type: "function", function: { name, arguments: json } };
}

function writeMessage({ role, text, image, call, id }) {
  if (role === "tool") return { role, tool_call_id: id, content: text };
  if (image) {
    const picture = { type: "image_url", image_url: { url: `data:image/png;base64,${image}` } };
    return { role, content: [{ type: "text", text }, picture] };
  }
  if (!call) return { role, content: text };
  return { role, content: text || null, tool_calls: [writeCall(call.id, call.name, JSON.stringify(call.input))] };
}

function writeTool({ name, description, schema }) {
  return { type: "function", function: { name, description, parameters: schema } };
}
