// The last two are Messages stop reasons, which Portkey can pass on untranslated.
const FINISHED = ["stop", "tool_calls", "end_turn", "tool_use"];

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
    tool: message.tool_calls?.[0]?.function.name,
    complete: FINISHED.includes(finish_reason),
  }),

  readStream(events) {
    const choices = events.slice(0, -1).flatMap((data) => JSON.parse(data).choices ?? []);
    return {
      text: choices.map(({ delta }) => delta?.content ?? "").join(""),
      tool: choices.flatMap(({ delta }) => delta?.tool_calls ?? [])[0]?.function.name,
      complete: events.at(-1) === "[DONE]" && choices.some((choice) => FINISHED.includes(choice.finish_reason)),
    };
  },
};

function writeMessage({ role, text, call, id }) {
  if (role === "tool") return { role, tool_call_id: id, content: text };
  if (!call) return { role, content: text };
  const called = { name: call.name, arguments: JSON.stringify(call.input) };
  return { role, content: text || null, tool_calls: [{ id: call.id, type: "function", function: called }] };
}

function writeTool({ name, description, schema }) {
  return { type: "function", function: { name, description, parameters: schema } };
}
