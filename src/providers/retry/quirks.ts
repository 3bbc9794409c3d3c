import { EFFORTS } from "../../core/advisors.ts";
import type { Profile } from "../../core/profile.ts";
import { isForced, isWebSearch, type ModelRequest } from "../../core/request.ts";
import { SKIP_SIGNATURE } from "../../models/profiles.ts";
import { countImages } from "../prepare/images.ts";

/** A provider's rejection, and the change to the model's profile with which the request is tried again. */
export type Quirk = {
  readonly rejection: RegExp;
  correction(message: string): Profile;
  /**
   * Reads the rejected setting from a request, or gives undefined if the request lacks it. A quirk with this is put
   * right only for clients of other dialects. One without it is about the history's shape, and is put right for all.
   */
  setting?(request: ModelRequest): unknown;
  /** Whether the correction suits this request. Without this, it suits any. */
  suits?(request: ModelRequest): boolean;
  /** It may be about this one history and not about the model, so it is not remembered. */
  readonly transient?: boolean;
};

const forcedMode = ({ toolChoice }: ModelRequest) => (isForced(toolChoice) ? toolChoice?.mode : undefined);

const canDoWithoutImages = ({ imagesOptional, messages }: ModelRequest) =>
  imagesOptional === true && countImages(messages) > 0;

/** A refusal of all images, and not of one image's size or format. */
export const TAKES_NO_IMAGES =
  /(not|n't|that) support (image input|images|vision|multi-?modal)(?! (larger|over|of|with|in)\b)|image(_url| input)s? (is |are )?(not|only) supported|not an? (multi-?modal|vision)|unknown variant .image_url|at most 0 image/i;

/** Text-only servers refuse an image in any words, many of which don't name it. */
export const WITHOUT_IMAGES: Quirk = {
  rejection: /image|\bvision|multi-?modal|content.{0,20}(must be a string|type is invalid)|concatenate str/i,
  suits: canDoWithoutImages,
  correction: () => ({ images: false }),
  transient: true,
};

export const QUIRKS: readonly Quirk[] = [
  // Gemma, in its own template and on Google's API.
  {
    rejection: /system role (is )?not supported|developer instruction is not enabled/i,
    correction: () => ({ system_prompt: false }),
  },
  { rejection: /system message must be at the beginning/i, correction: () => ({ system_messages: false }) },
  {
    rejection: /system message must be|role .?system|mid-conversation/i,
    correction: () => ({ system_messages: false }),
    transient: true,
  },
  // On Azure, a deployment's name doesn't say which model it is.
  {
    rejection: /function tools with reasoning_effort are not supported/i,
    correction: () => ({ thinks_with_tools: false, thinks_by_default: true }),
  },
  { rejection: /unknown variant .developer/, correction: () => ({ developer_role: false }) },
  { rejection: /role 'user' after role 'tool'/, correction: () => ({ user_after_result: false }) },
  {
    rejection: /(must|should) alternate|successive user or assistant messages/i,
    correction: () => ({ alternating_roles: true, system_messages: false }),
  },
  {
    rejection:
      /non.?stream|only (supports? )?stream|stream(ing)?( mode)?.(is required|only)|stream(ing)?.{0,3} (must|should) be|stream.{0,3}[=:].?(true|false)|(requires?|enable the) .?stream|not support http call/i,
    suits: ({ stream }) => !stream,
    correction: () => ({ stream_only: true }),
  },
  {
    rejection:
      /(tools|functions).{0,20}(too long|maximum number|limit)|(too many|number of|(at most|more than|maximum of) \d+) (tools|function)/i,
    correction: (message) => limitIn(message, "max_tools"),
  },
  {
    rejection: /(too many|number of|(at most|more than|up to|maximum of) \d+) image|images > \d/i,
    correction: (message) => limitIn(message, "max_images"),
  },
  {
    rejection: TAKES_NO_IMAGES,
    suits: canDoWithoutImages,
    correction: () => ({ images: false }),
  },
  WITHOUT_IMAGES,
  { rejection: /missing a thought_signature/i, correction: () => ({ call_signature: SKIP_SIGNATURE }) },
  {
    rejection: /reasoning_content.{0,80}(must be passed back|is missing)/i,
    correction: () => ({ replay_reasoning: true }),
  },
  {
    rejection: /max_completion_tokens.{0,4} instead/,
    setting: ({ maxTokens }) => maxTokens && true,
    correction: () => ({ max_tokens_field: "max_completion_tokens" }),
  },
  // An organisation can turn search off, and some models lack it.
  {
    rejection: /web.?search|search grounding|search as tool/i,
    setting: ({ tools }) => tools.some(isWebSearch) || undefined,
    correction: () => ({ web_search: false }),
  },
  { rejection: /penalty is not enabled/i, setting: () => true, correction: () => ({ sampling: false }) },
  // Groq says this of one reply in which the model didn't obey.
  {
    rejection: /did not call a tool/i,
    setting: forcedMode,
    correction: () => ({ forced_tools: false }),
    transient: true,
  },
  { rejection: /tool.?choice/i, setting: forcedMode, correction: () => ({ forced_tools: false }) },
  {
    rejection: /response_format type is unavailable|not support.{0,30}json_schema|json_schema.{0,30}not supported/i,
    setting: ({ format }) => format?.schema && true,
    correction: () => ({ json_schema: false }),
  },
  // OpenAI gives summaries only to organisations that it has verified.
  { rejection: /reasoning[_. ]summar/i, setting: () => true, correction: () => ({ reasoning_summaries: false }) },
  {
    rejection: /prompt_cache_key/,
    setting: ({ cacheKey }) => cacheKey?.length,
    correction: () => ({ cache_key: false }),
  },
  {
    rejection: /reasoning[_.]?effort|support (thinking|reasoning)|encrypted content is not supported/i,
    setting: () => true,
    correction: (message) => ({ efforts: effortsListedIn(message) }),
  },
  {
    rejection: /temperature|top_p/,
    setting: ({ temperature, topP }) => ((temperature ?? topP) === undefined ? undefined : [temperature, topP]),
    correction: () => ({ sampling: false }),
  },
];

/** The limit that a rejection names, if it does. */
function limitIn(message: string, field: "max_tools" | "max_images"): Profile {
  const limit = Number(/(?:at most|max\w*|up to|more than|limit\w*|>)[^\d.]{0,40}(\d+)/i.exec(message)?.[1]);
  return limit ? { [field]: limit } : {};
}

/** OpenAI, Mistral and Groq go on to name the levels that the model does take. */
function effortsListedIn(message: string) {
  const [, listed = ""] = message.split(/supported values|must be one of/i);
  const words = new Set(listed.match(/\w+/g));
  return EFFORTS.filter((effort) => words.has(effort));
}
