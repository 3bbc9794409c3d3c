import { objectOf } from "../../core/json.ts";
import type { ClientDialect, UpstreamDialect } from "../dialect.ts";
import { unframeSse } from "../sse.ts";
import { keepBetas } from "./betas.ts";
import { inSameContainer } from "./container.ts";
import { COUNT_PATH, counting } from "./counting.ts";
import { MessagesStreamReader, readReply } from "./read-reply.ts";
import { readRequest } from "./read-request.ts";
import { safeguards } from "./safeguards.ts";
import { fitSettings, thinksOnBudget } from "./settings.ts";
import { showSearch, webSearch } from "./web-search.ts";
import { MessagesStreamWriter, writeFault, writeReply } from "./write-reply.ts";
import { writeRequest } from "./write-request.ts";

const PATH = "/messages";

/** Anthropic's Messages API. */
export const messagesClient: ClientDialect = {
  name: "messages",
  path: PATH,
  counting: { path: COUNT_PATH, write: (tokens) => ({ input_tokens: tokens }) },
  prefills: true,
  advisorBlocks: true,
  sumsRounds: true,
  safeguards,
  userOf: ({ wire }) => objectOf(wire?.json.metadata).user_id?.toString(),
  readRequest,
  writeReply,
  writeStream: (context) => new MessagesStreamWriter(context),
  writeFault,
  showSearch,
};

export const messagesUpstream: UpstreamDialect = {
  name: "messages",
  carries: {
    callId: /^[\w-]+$/,
    stop: (sequence) => sequence.trim() !== "",
    errorFlag: true,
    cacheMarks: true,
    blankText: false,
    fileUrls: true,
    systemMessages: false,
    topK: true,
    strictSchemas: "anthropic",
    advisorTool: true,
  },
  keyHeader: "x-api-key",
  framing: unframeSse,
  webSearch,
  counting,
  pathFor: () => PATH,
  thinkingBarsForcing: thinksOnBudget,
  keepBetas,
  fitSettings,
  writeRequest,
  readReply,
  readStream: (parts) => new MessagesStreamReader(parts),
  followUp: inSameContainer,
};
