import type { ClientDialect, UpstreamDialect } from "../dialect.ts";
import { forbidsStoring, userOf, writeFault } from "../openai.ts";
import { unframeSse } from "../sse.ts";
import { compacting } from "./compaction.ts";
import { ResponsesStreamReader, readReply } from "./read-reply.ts";
import { readRequest } from "./read-request.ts";
import { resolveReferences } from "./references.ts";
import { showSearch, webSearch } from "./web-search.ts";
import { ResponsesStreamWriter, writeReply } from "./write-reply.ts";
import { writeRequest } from "./write-request.ts";

const PATH = "/responses";

/** OpenAI's Responses API. */
export const responsesClient: ClientDialect = {
  name: "responses",
  path: PATH,
  counting: {
    path: `${PATH}/input_tokens`,
    write: (tokens) => ({ object: "response.input_tokens", input_tokens: tokens }),
  },
  compacting,
  replaysReasoning: true,
  userOf,
  forbidsStoring,
  resolveReferences,
  readRequest,
  writeReply,
  writeStream: (context) => new ResponsesStreamWriter(context),
  writeFault,
  showSearch,
};

export const responsesUpstream: UpstreamDialect = {
  name: "responses",
  carries: {
    callId: /^.{1,64}$/,
    stop: () => false,
    errorFlag: false,
    cacheMarks: false,
    blankText: true,
    fileUrls: true,
    systemMessages: true,
    topK: false,
    strictSchemas: "openai",
    advisorTool: false,
  },
  keyHeader: "authorization",
  framing: unframeSse,
  webSearch,
  // llama.cpp does.
  hidesTruncation: true,
  pathFor: () => PATH,
  writeRequest,
  readReply,
  readStream: (parts) => new ResponsesStreamReader(parts),
};
