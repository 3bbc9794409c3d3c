// What Chat and Responses have in common.

import * as z from "zod";
import type { Fault } from "../core/fault.ts";
import { isObject, type JsonObject, objectOf, stringOf } from "../core/json.ts";
import type { Profile } from "../core/profile.ts";
import type { Format, ModelRequest, Thinking } from "../core/request.ts";
import { isEffort } from "../core/thinking.ts";
import type { CacheMark, Part } from "../core/transcript.ts";
import { cacheControl, readSource } from "./content.ts";
import { countOf } from "./usage.ts";

export function writeFault(fault: Fault): JsonObject {
  const upstream = fault.wire?.dialect === "messages" ? undefined : fault.wire?.json;
  const type =
    fault.status === 429 ? "rate_limit_error" : fault.status < 500 ? "invalid_request_error" : "server_error";
  // Agents compact their history when they see this code.
  const overflow = fault.code === "context_overflow" && { code: "context_length_exceeded" };
  return {
    error: { type, param: fault.param ?? null, code: fault.code, ...upstream, ...overflow, message: fault.message },
  };
}

/** A server's own kind of format, such as a grammar, has no form in another dialect. */
export const isOwnFormat = (format: unknown): boolean =>
  isObject(format) && !["text", "json_object", "json_schema"].includes(String(format.type));

export function readFormat(type: unknown, { schema, name, description, strict }: JsonObject): Format | undefined {
  if (type === "json_object") return {};
  if (type !== "json_schema") return undefined;
  return {
    schema: objectOf(schema),
    name: stringOf(name),
    description: stringOf(description),
    strict: strict === true,
  };
}

/** OpenAI enforces a schema only if each object in it requires all of its properties and allows no others. */
function isClosed(schema: unknown): boolean {
  if (Array.isArray(schema)) return schema.every(isClosed);
  if (!isObject(schema)) return true;
  const required = new Set(Array.isArray(schema.required) ? schema.required : []);
  const closed =
    schema.additionalProperties === false && Object.keys(objectOf(schema.properties)).every((key) => required.has(key));
  return (schema.type !== "object" || closed) && Object.values(schema).every(isClosed);
}

export const writeSchemaFormat = ({ schema, name = "output", description, strict = isClosed(schema) }: Format) => ({
  name,
  description,
  schema,
  strict,
});

export function readThinking(effort: unknown, budget?: unknown): Thinking | undefined {
  const thinking = { effort: isEffort(effort) ? effort : undefined, budget: countOf(budget) };
  return thinking.effort || thinking.budget ? thinking : undefined;
}

export function writeCacheMark(mark: CacheMark | undefined, { cache_marks }: Profile): JsonObject | undefined {
  if (!mark || !cache_marks) return undefined;
  return { [cache_marks]: cache_marks === "cache_control" ? cacheControl(mark) : { mode: "explicit" } };
}

/** A file given as a data URL or as bare base64, which OpenAI takes to be a PDF. */
export function readFile(data: string, filename: string | null | undefined): Part {
  const source = data.startsWith("data:") ? readSource(data) : { mediaType: "application/pdf", base64: data };
  return { kind: "file", source, filename: filename ?? undefined };
}

export const NO_PARAMETERS = { type: "object", properties: {} };

export const choiceMode = z.enum(["auto", "none", "required"]);

/** Some servers send no arguments at all for a function that takes none. */
export const withArguments = (part: Part): Part =>
  part.kind === "call" && !part.form && !part.arguments ? { ...part, arguments: "{}" } : part;

export function userOf({ wire }: ModelRequest): string | undefined {
  const user = wire?.json.safety_identifier ?? wire?.json.user;
  return user == null ? undefined : String(user);
}

export const forbidsStoring = ({ wire }: ModelRequest): boolean => wire?.json.store === false;
