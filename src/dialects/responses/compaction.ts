// Only OpenAI can read the compacted histories that it makes. Ours hold a summary, which any model can be given.
import * as z from "zod";
import { check, textOrList } from "../../core/check.ts";
import { Fault } from "../../core/fault.ts";
import { type JsonObject, objectOf, stringOf } from "../../core/json.ts";
import { type Part, replyText } from "../../core/transcript.ts";
import type { CompactionEndpoint } from "../dialect.ts";
import { ownItemId, responseId, writeUsage } from "./spelling.ts";

const SUMMARY_PREFIX = "conferee-summary:";

const INSTRUCTION = `Everything above, apart from the user's and the system's messages, is about to be replaced by a \
summary. Write it now, for yourself to carry on from: what is wanted, what has been done and found, any advice that \
still matters, and what is left to do. Keep names, paths and numbers exact. Reply with the summary alone.`;

function itemsOf(body: JsonObject): readonly unknown[] {
  const { input } = check(z.object({ input: textOrList }), body);
  return typeof input === "string" ? [{ role: "user", content: input }] : input;
}

/** What people and programs told the model is kept word for word. */
function keptMessages(body: JsonObject): JsonObject[] {
  const instructions = itemsOf(body)
    .map(objectOf)
    .filter(({ type, role }) => (type ?? "message") === "message" && role !== "assistant");
  return instructions.map(({ content, ...item }) => ({
    ...item,
    type: "message",
    content: typeof content === "string" ? [{ type: "input_text", text: content }] : content,
  }));
}

export const compacting: CompactionEndpoint = {
  path: "/responses/compact",
  ask: (body) => ({
    ...body,
    input: [...itemsOf(body), { role: "user", content: INSTRUCTION }],
    tool_choice: "none",
    text: undefined,
    stream: false,
    store: false,
  }),
  write(body, reply, { id, at }) {
    const summary = replyText(reply.parts);
    // The client is about to throw its history away.
    if (reply.stop !== "end" || !summary.trim())
      throw new Fault("upstream_error", "The model did not write a whole summary, so nothing was compacted.");
    const encrypted_content = SUMMARY_PREFIX + Buffer.from(summary).toString("base64");
    return {
      id: responseId(id),
      object: "response.compaction",
      created_at: Math.floor(at / 1000),
      output: [...keptMessages(body), { type: "compaction", id: ownItemId("cmp", id, 0), encrypted_content }],
      usage: writeUsage(reply.usage),
    };
  },
};

/** The summary in a compaction item of ours. It is no text part, so that it isn't taken for something a person said. */
export function readSummary({ type, encrypted_content }: JsonObject): Part | undefined {
  const content = stringOf(encrypted_content);
  if (type !== "compaction" || !content?.startsWith(SUMMARY_PREFIX)) return undefined;
  const summary = Buffer.from(content.slice(SUMMARY_PREFIX.length), "base64").toString();
  return { kind: "opaque", label: "compaction", text: `[Your summary of the conversation so far]\n${summary}` };
}
