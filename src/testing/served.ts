import type { JsonObject } from "../core/json.ts";
import type { Headers, ModelRequest } from "../core/request.ts";
import type { ClientDialect } from "../dialects/dialect.ts";
import { dialectOf } from "../dialects/index.ts";
import { GEMINI_PATH, servedGemini } from "./gemini.ts";

/** A dialect as a provider serves it, which for most is how we serve it to clients. */
export type ServedDialect = Pick<ClientDialect, "name" | "writeReply" | "writeStream" | "writeFault"> & {
  readRequest(body: JsonObject, headers: Headers, path: string): ModelRequest;
};

export const dialectServedAt = (path: string, headers: Headers): ServedDialect =>
  GEMINI_PATH.test(path) ? servedGemini : dialectOf(path, headers);
