import { commentary } from "../../dialects/responses/commentary.ts";
import { asReasoning, type Display, markdownOf } from "../display/display.ts";

/**
 * Reasoning shows beside the spinner while the advisor thinks, and commentary stays on the screen. A reply never ends
 * on commentary, because `codex exec` prints the last message as its answer.
 */
export const display: Display = (bulletin) =>
  bulletin.type === "start" || (bulletin.type === "end" && bulletin.isLast)
    ? asReasoning(bulletin)
    : [commentary(markdownOf(bulletin))];
