import type { UpstreamDialect } from "../dialect.ts";
import { modelSegment } from "../model-segment.ts";
import { unframeSse } from "../sse.ts";
import { GeminiStreamReader, readReply } from "./read-reply.ts";
import { fitSettings, PENALTIES } from "./settings.ts";
import { webSearch } from "./web-search.ts";
import { writeRequest } from "./write-request.ts";

const MOST_STOPS = 5;

/** Gemini's own API, on Google AI and Vertex. We speak it to providers only. */
export const geminiUpstream: UpstreamDialect = {
  name: "gemini",
  carries: {
    callId: /./,
    stop: (_, index) => index < MOST_STOPS,
    errorFlag: true,
    cacheMarks: false,
    blankText: false,
    fileUrls: true,
    systemMessages: false,
    topK: true,
    strictSchemas: undefined,
    advisorTool: false,
    fullSchemas: true,
    fields: ["seed", ...PENALTIES],
  },
  keyHeader: "x-goog-api-key",
  framing: unframeSse,
  webSearch,
  pathFor(model, stream) {
    const method = stream ? "streamGenerateContent?alt=sse" : "generateContent";
    // Google's own listing names a model with this prefix.
    return `/models/${modelSegment(model.replace(/^models\//, ""))}:${method}`;
  },
  fitSettings,
  writeRequest,
  readReply,
  readStream: (parts) => new GeminiStreamReader(parts),
};
