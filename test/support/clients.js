import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const parameters = { type: "object", properties: { path: { type: "string" } } };

/** Each API through its official SDK. `replay` is what an ordinary client sends back. */
const APIS = {
  messages: {
    connect: (options) => new Anthropic(options).beta.messages,
    tool: (name) => ({ name, description: `The ${name} tool.`, input_schema: parameters }),
    results: (calls, content) => [
      { role: "user", content: calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content })) },
    ],
    request(client, { history, stream, ...fields }) {
      const body = { max_tokens: 4000, betas: ["advisor-tool-2026-03-01"], messages: history, ...fields };
      return stream ? client.stream(body).finalMessage() : client.create(body);
    },
    read({ content, usage, stop_reason }) {
      const blocks = (type) => content.filter((block) => block.type === type);
      return {
        texts: blocks("text").map(({ text }) => text),
        calls: blocks("tool_use").map(({ id, name, input }) => ({ id, name, input })),
        advice: blocks("advisor_tool_result").map((block) => block.content.text ?? block.content.error_code),
        stop: stop_reason,
        tokens: [
          usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
          usage.output_tokens,
        ],
        replay: [{ role: "assistant", content }],
      };
    },
  },
  chat: {
    connect: (options) => new OpenAI({ ...options, baseURL: `${options.baseURL}/v1` }).chat.completions,
    tool: (name) => ({ type: "function", function: { name, description: `The ${name} tool.`, parameters } }),
    results: (calls, content) => calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content })),
    request(client, { history, system, stream, ...fields }) {
      const body = { messages: system ? [{ role: "system", content: system }, ...history] : history, ...fields };
      return stream
        ? client.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
        : client.create(body);
    },
    read({ choices: [{ message, finish_reason }], usage }) {
      const { content, tool_calls, consultations = [] } = message;
      return {
        texts: content ? content.split("\n\n") : [],
        calls: (tool_calls ?? []).map(({ id, function: called }) => ({
          id,
          name: called.name,
          input: JSON.parse(called.arguments),
        })),
        advice: consultations.map((result) => result.advice ?? result.error),
        stop: finish_reason,
        tokens: [usage.prompt_tokens, usage.completion_tokens],
        replay: [{ role: "assistant", content, tool_calls }],
      };
    },
  },
  responses: {
    connect: (options) => new OpenAI({ ...options, baseURL: `${options.baseURL}/v1` }).responses,
    tool: (name) => ({ type: "function", name, description: `The ${name} tool.`, parameters, strict: false }),
    results: (calls, output) => calls.map(({ id }) => ({ type: "function_call_output", call_id: id, output })),
    request(client, { history, system, stream, ...fields }) {
      const body = { instructions: system, input: history, store: false, ...fields };
      return stream ? client.stream(body).finalResponse() : client.create(body);
    },
    read({ output, usage, status, incomplete_details }) {
      const items = (type) => output.filter((item) => item.type.endsWith(type));
      return {
        texts: items("message").flatMap(({ content }) => content.map(({ text }) => text)),
        calls: items("function_call").map((call) => ({
          id: call.call_id,
          name: call.name,
          input: JSON.parse(call.arguments),
        })),
        advice: items(":advisor").map((item) => item.advice ?? item.error),
        stop: incomplete_details?.reason ?? status,
        tokens: [usage.input_tokens, usage.output_tokens],
        replay: JSON.parse(JSON.stringify(output, (field, value) => (field.startsWith("parsed") ? undefined : value))),
      };
    },
  },
};

/**
 * A conversation that reads the same on every API. `tools` takes a client tool's name or a whole declaration; other
 * fields go into each request. A reply has `texts`, `calls`, `advice`, `stop`, `tokens` and the SDK's `raw` value.
 */
export function converse(api, connection, { key = "unused", headers, tools, ...fields }) {
  const { connect, tool, results, request, read } = APIS[api];
  const client = connect({ apiKey: key, defaultHeaders: headers, maxRetries: 0, ...connection });
  const declared = tools?.map((each) => (typeof each === "string" ? tool(each) : each));
  const history = [];

  async function send(added, overrides) {
    const raw = await request(client, { tools: declared, ...fields, ...overrides, history: [...history, ...added] });
    const { replay, ...reply } = read(raw);
    history.push(...added, ...replay);
    return { ...reply, raw };
  }

  return {
    history,
    say: (content, overrides) => send([{ role: "user", content }], overrides),
    /** Gives every call in `reply` the same result. */
    answer: (reply, content, overrides) => send(results(reply.calls, content), overrides),
  };
}
