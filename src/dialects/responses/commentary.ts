import { newId } from "../../core/ids.ts";
import type { Text } from "../../core/transcript.ts";
import { BLANK_TEXT, wired } from "./spelling.ts";

/** A message of its own that tells of progress, and that clients don't take for the answer. */
export const commentary = (text: string): Text => ({
  kind: "text",
  text,
  wire: wired(BLANK_TEXT, { type: "message", id: newId("msg"), role: "assistant", phase: "commentary" }),
});
