import { isObject, type JsonObject } from "../../core/json.ts";

/** Lays `extra` over `body`. Objects are merged, so that one nested setting can be added beside the others. */
export function withExtraBody(body: JsonObject, extra: JsonObject | undefined): JsonObject {
  if (!extra) return body;
  const merged = Object.entries(extra).map(([field, value]) => {
    const under = body[field];
    return [field, isObject(under) && isObject(value) ? withExtraBody(under, value) : value];
  });
  return { ...body, ...Object.fromEntries(merged) };
}
