import * as z from "zod";
import { EFFORTS } from "./advisors.ts";

const rate = z.number().nonnegative();

/** USD per million tokens. A cache rate that is left out is the input rate. */
const priceSchema = z.strictObject({
  input: rate,
  output: rate,
  cache_read: rate.optional(),
  cache_write: rate.optional(),
  cache_write_1h: rate.optional(),
});

/** Replacing one of these would send another request than the one that we account for and read the reply of. */
const OUR_FIELDS = ["model", "stream", "messages", "input", "contents", "tools"];

const extraBodySchema = z
  .record(z.string(), z.unknown())
  .refine((body) => !OUR_FIELDS.some((field) => field in body), `can't set ${OUR_FIELDS.join(", ")}`);

/** What a model takes and needs. A field that is left out assumes a plain model on a forgiving server. */
export const profileSchema = z
  .strictObject({
    context_window: z.int().positive(),
    max_output: z.int().positive(),
    price: priceSchema,
    /** Anthropic's advisor tier: 1 is the strongest. */
    rank: z.number().positive(),
    /** False for a ranked model that Anthropic doesn't take as an advisor. */
    advises: z.boolean(),
    images: z.boolean(),
    files: z.boolean(),
    /** Whether it takes `temperature` and `top_p`. */
    sampling: z.union([z.boolean(), z.literal("without_thinking")]),
    /** The effort levels that it takes; `none` means that thinking can be turned off. Empty: it doesn't think. */
    efforts: z.array(z.enum(EFFORTS)),
    thinks_by_default: z.boolean(),
    /** Messages and Gemini: the way of asking for thinking that it takes. */
    thinking: z.enum(["adaptive", "budget", "either"]),
    /** Messages: whether it takes the thinking type `between_tools`. */
    thinks_between_tools: z.boolean(),
    /** Chat: thinking is turned off with `thinking: {type: "disabled"}`, and not with an effort. */
    thinking_switch: z.boolean(),
    /** False for a model that is served on Responses only. */
    chat: z.boolean(),
    /** Chat: false if function tools need thinking turned off. */
    thinks_with_tools: z.boolean(),
    /** Whether `tool_choice` can force a call. */
    forced_tools: z.union([z.boolean(), z.literal("without_thinking")]),
    /** False if `tool_choice` can require a call but not name the tool. */
    named_tools: z.boolean(),
    /** Whether it takes system messages after the conversation has begun. `opening`: no, but several before it. */
    system_messages: z.union([z.boolean(), z.literal("opening")]),
    /** False if it takes no system message at all. The user then says it. */
    system_prompt: z.boolean(),
    /** Chat: false if a user message can't come right after a tool's result. */
    user_after_result: z.boolean(),
    /** False to leave its text as it is, with any calls and thinking that are written there. */
    mend_text: z.boolean(),
    /** Its template opens `<think>` for it, so its text is held until `</think>`. Left out: unstreamed replies only. */
    opens_in_thinking: z.boolean(),
    /** Chat: its template needs user and assistant to take turns, not counting calls and their results. */
    alternating_roles: z.boolean(),
    /** The most images that it takes in one request. The latest are kept. */
    max_images: z.int().positive(),
    /** The most tools that it takes. */
    max_tools: z.int().positive(),
    /** It answers only requests that stream. */
    stream_only: z.boolean(),
    /** Tool call ids must be exactly this many letters and digits. */
    call_id_length: z.int().min(6).max(40),
    /** Tool schemas must keep to a subset of JSON Schema with no references. */
    plain_schemas: z.boolean(),
    /** Chat: the one name that it takes for the output cap. */
    max_tokens_field: z.enum(["max_tokens", "max_completion_tokens"]),
    /** Chat: beside tools, every assistant message must carry `reasoning_content`. */
    replay_reasoning: z.boolean(),
    /** Chat and Gemini: the thought signature to put on calls that have none. */
    call_signature: z.string(),
    /** Chat and Responses: how a cache mark is written, if at all. */
    cache_marks: z.enum(["cache_control", "prompt_cache_breakpoint"]),
    /** Chat and Responses: whether it takes `prompt_cache_key`. */
    cache_key: z.boolean(),
    /** False if it takes no stop sequences. */
    stop_sequences: z.boolean(),
    /** Chat: false if it takes `json_object` as a format, but no schema. */
    json_schema: z.boolean(),
    /** Chat: false if it knows the `developer` role only as `system`. */
    developer_role: z.boolean(),
    /** Chat: a model that thinks on a budget is asked to with OpenRouter's `reasoning` object. */
    reasoning_object: z.boolean(),
    /** Responses: false if it refuses to summarise its reasoning. */
    reasoning_summaries: z.boolean(),
    /** Whether its provider can search the web for it. Left out, only a client of the same dialect may ask. */
    web_search: z.boolean(),
    /** Gemini: false if it can't search, or keep to a format, beside function tools. */
    combines_tools: z.boolean(),
    /** Laid over every request's body, in the provider's own dialect. */
    extra_body: extraBodySchema,
  })
  .partial();

export type Price = z.infer<typeof priceSchema>;
export type Profile = z.infer<typeof profileSchema>;
