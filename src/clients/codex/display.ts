import { commentary } from "../../dialects/responses/commentary.ts";
import { asReasoning, type Display, markdownOf } from "../display.ts";

/** Reasoning shows beside the spinner while the advisor thinks, and commentary stays on the screen. */
export const display: Display = (bulletin) =>
  bulletin.type === "start" ? asReasoning(bulletin) : [commentary(markdownOf(bulletin))];
