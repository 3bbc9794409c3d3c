import { text } from "../../core/transcript.ts";
import { commentary } from "../../dialects/responses/commentary.ts";
import { asReasoning, closingLineOf, type Display, markdownOf } from "../display/display.ts";

/**
 * Reasoning shows beside the spinner while the advisor thinks, and commentary stays on the screen until the turn ends.
 * A reply never ends on commentary, because `codex exec` prints the last message as its answer.
 */
export const display: Display = (bulletin) => {
  if (bulletin.type === "start") return asReasoning(bulletin);
  if (bulletin.type === "handover" || !bulletin.isLast) return [commentary(markdownOf(bulletin))];
  const { answerOnScreen } = bulletin;
  if (answerOnScreen === undefined) return asReasoning(bulletin);
  // The terminal folds away all but a turn's last message, so the answer is given again above its review's outcome.
  return [...asReasoning(bulletin), text(`${answerOnScreen}\n\n${closingLineOf(bulletin)}`)];
};
