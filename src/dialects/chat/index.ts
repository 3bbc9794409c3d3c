import type { ClientDialect, UpstreamDialect } from "../dialect.ts";
import { forbidsStoring, userOf, writeFault } from "../openai.ts";
import { unframeSse } from "../sse.ts";
import { ChatStreamReader, readReply } from "./read-reply.ts";
import { readRequest } from "./read-request.ts";
import { fitSettings, serves } from "./settings.ts";
import { webSearch } from "./web-search.ts";
import { ChatStreamWriter, writeReply } from "./write-reply.ts";
import { writeRequest } from "./write-request.ts";

const PATH = "/chat/completions";
/** The most stop sequences that OpenAI takes. */
const MOST_STOPS = 4;

/** OpenAI's Chat Completions API. */
export const chatClient: ClientDialect = {
  name: "chat",
  path: PATH,
  userOf,
  forbidsStoring,
  readRequest,
  writeReply,
  writeStream: (context) => new ChatStreamWriter(context),
  writeFault,
};

/** The same API, as OpenAI and the many servers that imitate it serve it. */
export const chatUpstream: UpstreamDialect = {
  name: "chat",
  carries: {
    callId: /^.{1,40}$/,
    stop: (_, index) => index < MOST_STOPS,
    errorFlag: false,
    cacheMarks: false,
    blankText: true,
    fileUrls: false,
    systemMessages: false,
    topK: false,
    strictSchemas: "openai",
    advisorTool: false,
  },
  keyHeader: "authorization",
  framing: unframeSse,
  webSearch,
  pathFor: () => PATH,
  serves,
  fitSettings,
  writeRequest,
  readReply,
  readStream: (parts, request) => new ChatStreamReader(parts, request),
};
