import { extend } from "./extend.ts";
import type { JsonObject } from "./json.ts";

export const DIALECTS = ["messages", "chat", "responses", "gemini"] as const;
export type DialectName = (typeof DIALECTS)[number];

/** The JSON that a value was read from. Written in the same dialect, the value keeps the fields we don't read. */
export type Wire = {
  readonly dialect: DialectName;
  readonly json: JsonObject;
  /** The object around `json`, where the transcript has no value of its own for it. */
  readonly container?: JsonObject;
};

export type Wired = { readonly wire?: Wire };

export const wireIn = (dialect: DialectName, value: Wired | undefined): Wire | undefined =>
  value?.wire?.dialect === dialect ? value.wire : undefined;

/** Lays `fields` over carried JSON. An undefined field removes the carried one, unless that is an explicit null. */
export function overlay(carried: JsonObject | undefined, fields: JsonObject): JsonObject {
  if (!carried) return fields;
  const merged: Record<string, unknown> = extend(carried, {});
  for (const key in fields) {
    const value = fields[key];
    if (value !== undefined || merged[key] != null) merged[key] = value;
  }
  return merged;
}
