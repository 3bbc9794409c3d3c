import { printable } from "../../core/printable.ts";
import type { ConversationStatus } from "../display/conversation-status.ts";
import { endHeadline, handoverHeadline, startHeadline } from "../display/headlines.ts";

const MOST_ADVICE = 160;

const dollars = (usd: number) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;

function costText({ cost_usd, advisor_cost_usd, cost_complete }: ConversationStatus): string {
  if (!cost_complete && !cost_usd) return "cost unknown";
  const advice = advisor_cost_usd ? ` (advice ${dollars(advisor_cost_usd)})` : "";
  return `${cost_complete ? "" : "at least "}${dollars(cost_usd)}${advice}`;
}

/** The consultation under way or else the latest, with the start of its advice. */
function adviceText({ running: [running], consultations }: ConversationStatus): string | undefined {
  if (running) return `${startHeadline(running)}…`;
  const latest = consultations.at(-1);
  if (!latest) return undefined;
  const advice = latest.advice
    ?.replace(/^\W*(?:APPROVED?|REVISE)\b[*:.]*/, "")
    .replace(/\s+/g, " ")
    .trim();
  if (!advice) return endHeadline(latest);
  return `${endHeadline(latest)}: ${advice.length > MOST_ADVICE ? `${advice.slice(0, MOST_ADVICE)}…` : advice}`;
}

/** A row with the route's cost, and one with its advice if there is any. */
export function statusText(route: string, status?: ConversationStatus): string {
  if (!status) return `${route} · ${dollars(0)}`;
  const { budget, handover } = status;
  const facts = [route, costText(status), handover && handoverHeadline(handover), budget?.exhausted && "budget spent"];
  return printable([facts.filter(Boolean).join(" · "), adviceText(status)].filter(Boolean).join("\n"));
}
