import { spaced } from "./format.ts";

const TONES = {
  good: ["ok", "completed", "approved", "approve", "done", "succeeded"],
  bad: ["error", "failed", "denied", "rejected", "high", "critical", "unsuccessful", "expired"],
  warn: [
    "needs_approval",
    "needs_input",
    "needs_results",
    "paused",
    "pending",
    "revise",
    "medium",
    "irreversible",
    "paused",
    "needs_results",
    "fallback",
    "refused",
    "cut_off",
    "empty",
  ],
  busy: ["planning", "running", "tried"],
};

/** A status or a risk, in its colour. */
export function Badge({ of, suffix }: { of: string; suffix?: string }) {
  const [tone = ""] = Object.entries(TONES).find(([, words]) => words.includes(of)) ?? [];
  return <span className={`badge ${tone}`}>{[spaced(of), suffix].join(" ").trim()}</span>;
}
