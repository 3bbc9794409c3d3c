import * as z from "zod";
import { invalid } from "./fault.ts";
import { isObject, type JsonObject } from "./json.ts";

/** Any JSON object, passed through as it is. */
export const anObject = z.custom<JsonObject>(isObject, "expected an object");

/** Content that may be written as one string or as a list. */
export const textOrList = z.custom<string | readonly unknown[]>(
  (value) => typeof value === "string" || Array.isArray(value),
  "expected a string or an array",
);

/** Takes `null` for a field that is left out, which is how many languages write one. */
export const orAbsent = <T extends z.ZodType>(schema: T) => z.preprocess((value) => value ?? undefined, schema);

export const describeIssue = (issue: z.core.$ZodIssue): string => issue.message.replace(/^Invalid \w+: /, "");

/** Checks outside data found at the path `at`. Throws an `invalid_request` Fault that names the first bad field. */
export function check<T>(schema: z.ZodType<T>, value: unknown, at = ""): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues as [z.core.$ZodIssue];
  const path = [at, ...issue.path].filter((step) => step !== "").join(".");
  throw invalid(path || "body", describeIssue(issue));
}
