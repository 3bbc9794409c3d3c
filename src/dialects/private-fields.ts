// Fields of a part that mean something only in the dialect that it was read from.
import { type JsonObject, objectOf } from "../core/json.ts";
import { isCall, type Part } from "../core/transcript.ts";

/** Whether a part may have a seal: a signature or encrypted reasoning, which only its provider can check. */
export function isSealed(part: Part): boolean {
  if (part.kind === "reasoning") return part.wire !== undefined;
  return Boolean(part.wire?.json.thoughtSignature || (isCall(part) && part.wire?.json.extra_content));
}

/** Tells `drop` of what a part's JSON asks for that no other dialect is sent. */
export function reportUntranslatedFields(json: JsonObject, drop: (what: string) => void): void {
  const cites = json.citations ?? json.annotations;
  if (Array.isArray(cites) ? cites.length : objectOf(cites).enabled) drop("citations");
  if ((json.detail ?? objectOf(json.image_url).detail ?? "auto") !== "auto") drop("detail");
}
