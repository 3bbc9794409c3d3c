import { invalid } from "../core/fault.ts";

/** Clients choose model names, so one must not be able to leave its place in a URL. */
export function modelSegment(model: string): string {
  if (model === "." || model === "..") throw invalid("model", "not a model's name");
  return encodeURIComponent(model).replace(/%3A|%40/g, decodeURIComponent);
}
