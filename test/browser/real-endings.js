// Replies that end badly, written out as each API's reference gives them, and not by the gateway's own writers.

const named = (events) => ({
  chunks: events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`),
});

function messages(text, ...ending) {
  const message = { id: "msg_1", type: "message", role: "assistant", model: "small", content: [] };
  const block = [
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
    { type: "content_block_stop", index: 0 },
  ];
  const start = { type: "message_start", message: { ...message, usage: { input_tokens: 12, output_tokens: 1 } } };
  return named([start, ...(text ? block : []), ...ending]);
}

const stopReason = (stop_reason) => [
  { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 5 } },
  { type: "message_stop" },
];

function chat(delta, finish_reason, error) {
  const chunk = (fields) => ({ id: "chatcmpl-1", object: "chat.completion.chunk", model: "small", ...fields });
  const choice = (fields) => chunk({ choices: [{ index: 0, delta: {}, finish_reason: null, ...fields }] });
  const usage = chunk({ choices: [], usage: { prompt_tokens: 12, completion_tokens: 5, total_tokens: 17 } });
  const ending = error ? [{ error }] : [choice({ finish_reason }), usage];
  const events = [choice({ delta: { role: "assistant", ...delta } }), ...ending].map((event) => JSON.stringify(event));
  return { chunks: [...events, ...(error ? [] : ["[DONE]"])].map((data) => `data: ${data}\n\n`) };
}

function responses(part, status, fields) {
  const response = { id: "resp_1", object: "response", model: "small", status: "in_progress", output: [] };
  const item = { id: "msg_1", type: "message", role: "assistant", status: "in_progress", content: [] };
  const at = { item_id: item.id, output_index: 0, content_index: 0 };
  const done = { ...item, status: status === "completed" ? status : "incomplete", content: [part] };
  const field = part?.type === "refusal" ? "refusal" : "text";
  const output = part && [
    { type: "response.output_item.added", output_index: 0, item },
    { type: "response.content_part.added", ...at, part: { ...part, [field]: "" } },
    { type: `response.${part.type}.delta`, ...at, delta: part[field] },
    { type: "response.content_part.done", ...at, part },
    { type: "response.output_item.done", output_index: 0, item: done },
  ];
  const usage = { input_tokens: 12, output_tokens: 5, total_tokens: 17 };
  const last = { ...response, status, output: part ? [done] : [], usage, ...fields };
  return named([
    { type: "response.created", response },
    ...(output ?? []),
    { type: `response.${status}`, response: last },
  ]);
}

const outputText = { type: "output_text", text: "First, add", annotations: [] };
const SERVER_ERROR = "The server had an error while processing your request.";
const openAiForbidden = {
  status: 403,
  json: {
    error: {
      message: "Forbidden",
      type: "request_forbidden",
      param: null,
      code: "unsupported_country_region_territory",
    },
  },
};

export const REAL_ENDINGS = {
  messages: {
    capped: messages("First, add", ...stopReason("max_tokens")),
    refused: messages("", ...stopReason("refusal")),
    filtered: messages("First, add", ...stopReason("refusal")),
    broken: messages("First, add", { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }),
    forbidden: { status: 403, json: { type: "error", error: { type: "permission_error", message: "Forbidden" } } },
  },
  chat: {
    capped: chat({ content: "First, add" }, "length"),
    refused: chat({ refusal: "I can't help with that." }, "stop"),
    filtered: chat({}, "content_filter"),
    broken: chat({ content: "First, add" }, null, {
      message: SERVER_ERROR,
      type: "server_error",
      param: null,
      code: null,
    }),
    forbidden: openAiForbidden,
  },
  responses: {
    capped: responses(outputText, "incomplete", { incomplete_details: { reason: "max_output_tokens" } }),
    refused: responses({ type: "refusal", refusal: "I can't help with that." }, "completed"),
    filtered: responses(undefined, "incomplete", { incomplete_details: { reason: "content_filter" } }),
    broken: responses(outputText, "failed", { error: { code: "server_error", message: SERVER_ERROR } }),
    forbidden: openAiForbidden,
  },
};
