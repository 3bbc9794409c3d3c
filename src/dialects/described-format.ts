import { stringifyExact } from "../core/exact-json.ts";
import type { ModelRequest } from "../core/request.ts";
import { preambleLength, said } from "../core/transcript.ts";
import type { FitOptions } from "./dialect.ts";

/** For a model that can't be held to the output's schema: asks for any JSON, and puts the schema in the prompt. */
export function withDescribedFormat(request: ModelRequest, { drop }: FitOptions): ModelRequest {
  const { messages, format } = request;
  const rule = said(
    "system",
    `Your reply must be JSON that fits this JSON Schema: ${stringifyExact(format?.schema ?? { type: "object" })}`,
  );
  drop("json_schema");
  return { ...request, format: {}, messages: messages.toSpliced(preambleLength(messages), 0, rule) };
}
