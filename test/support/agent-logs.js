// Writes logs as Claude Code and Codex do.
import { randomUUID } from "node:crypto";

export const START = Date.parse("2027-01-10T09:00:00Z");

export const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

/** Every reply is billed this. */
export const BILLED = { input: 100, cache_write: 200, cache_read: 5000, output: 50 };

/** Its methods each add lines, a second apart, and return the log. */
export function claudeLog({ session = randomUUID(), model = "claude-opus-5", isSidechain = false } = {}) {
  let now = START;
  const lines = [];
  const add = (type, fields) => {
    now += 1000;
    lines.push({
      type,
      sessionId: session,
      uuid: randomUUID(),
      isSidechain,
      timestamp: new Date(now).toISOString(),
      ...fields,
    });
    return log;
  };
  const reply = (...blocks) => {
    const id = `msg_${randomUUID()}`;
    blocks.forEach((block, index) => {
      const usage = {
        input_tokens: BILLED.input,
        cache_creation_input_tokens: BILLED.cache_write,
        cache_read_input_tokens: BILLED.cache_read,
        output_tokens: index === blocks.length - 1 ? BILLED.output : 1,
      };
      add("assistant", { message: { id, role: "assistant", model, content: [block], usage } });
    });
    return log;
  };
  const log = {
    session,
    lines,
    add,
    wait(ms) {
      now += ms;
      return log;
    },
    say: (content) => add("user", { message: { role: "user", content } }),
    call: (name, input, id) => reply({ type: "thinking", thinking: "Hm." }, { type: "tool_use", id, name, input }),
    result: (id, content, is_error) => log.say([{ type: "tool_result", tool_use_id: id, content, is_error }]),
    step: (name, input, output = "ok", failed = undefined, id = `toolu_${randomUUID()}`) =>
      log.call(name, input, id).result(id, output, failed),
    edit: (content = "x = 1") => log.step("Write", { file_path: "a.py", content }),
    fail: (command) => log.step("Bash", { command }, "Exit code 1\nno such file", true),
    answer: (text = "Done.") => reply({ type: "text", text }),
    compact: () =>
      add("system", { subtype: "compact_boundary" }).say(
        "This session is being continued from a previous conversation.",
      ),
  };
  return log;
}

/** Without `records` it is an older version's, which has only running totals. */
export function codexLog({ session = randomUUID(), records = true, meta } = {}) {
  const lines = [];
  let calls = 0;
  const add = (type, payload) => {
    lines.push({
      timestamp: new Date(START + lines.length * 1000).toISOString(),
      ordinal: lines.length,
      type,
      payload,
    });
    return log;
  };
  const usage = (times) => ({
    input_tokens: 1000 * times,
    cached_input_tokens: 800 * times,
    output_tokens: 50 * times,
  });
  const billed = () => {
    calls += 1;
    if (records) add("token_usage_record", { response_id: `resp_${randomUUID()}`, model: "gpt-5.5", usage: usage(1) });
    const count = { type: "token_count", info: { total_token_usage: usage(calls), last_token_usage: usage(1) } };
    return add("event_msg", count).add("event_msg", count);
  };
  const message = (role, text) =>
    add("response_item", { type: "message", role, content: [{ type: "input_text", text }] });
  const log = {
    session,
    lines,
    add,
    say: (text) => message("user", text),
    call: (cmd, call_id) =>
      add("response_item", {
        type: "function_call",
        name: "exec_command",
        arguments: JSON.stringify({ cmd }),
        call_id,
      }) && billed(),
    step(cmd, text = "", call_id = `call_${randomUUID()}`) {
      const output = `Chunk ID: ${randomUUID()}\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n${text}`;
      return log.call(cmd, call_id).add("response_item", { type: "function_call_output", call_id, output });
    },
    answer: (text = "Done.") => message("assistant", text) && billed(),
  };
  return add("session_meta", { id: session, ...meta }).add("turn_context", { model: "gpt-5.5" });
}
