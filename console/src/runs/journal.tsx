import type { ReactNode } from "react";
import type { Entry } from "../api/types.ts";
import { clock, dotted, money, plural, spaced } from "../ui/format.ts";
import { Exact, Json, Prose } from "../ui/text.tsx";

type Told = { readonly title: ReactNode; readonly tone?: string; readonly body?: ReactNode };

const prose = (text?: string) => text && <Prose>{text}</Prose>;

/** Undefined for an entry that says nothing to a person. */
function tell(entry: Entry): Told | undefined {
  switch (entry.type) {
    case "started":
      return { title: `Started in ${spaced(entry.mode)} mode` };
    case "planned": {
      const { recommendation, proposed_steps, missing_information, rejection_reason } = entry.plan;
      if (recommendation === "proceed")
        return { title: `Planned ${plural(proposed_steps.length, "step")}`, tone: "advisor" };
      if (recommendation === "reject") return { title: "Declined", tone: "bad", body: prose(rejection_reason ?? "") };
      return { title: "Asked", tone: "advisor", body: prose(missing_information?.join("\n")) };
    }
    case "adopted":
      return { title: "The plan took force" };
    case "answered":
      return { title: "A person answered", tone: "good", body: prose(entry.text) };
    case "approval_requested":
      return { title: `Asked for approval of ${entry.kind === "plan" ? "the plan" : "a call"}`, tone: "advisor" };
    case "approval_announced":
      return entry.delivered ? undefined : { title: "The webhook did not accept the notice", tone: "bad" };
    case "approval_decided":
      return {
        title: `The approval ${entry.status === "expired" ? "" : "was "}${entry.status === "approved" ? "given" : entry.status}${entry.edited_arguments ? ", with edits" : ""}`,
        tone: entry.status === "approved" ? "good" : "bad",
        body: prose(entry.note),
      };
    case "replied":
      if (!entry.calls.length) return { title: "The executor finished", tone: "executor" };
      return entry.text ? { title: "The executor said", tone: "executor", body: prose(entry.text) } : undefined;
    case "call_started":
      return {
        title: (
          <>
            Called <Exact>{entry.tool}</Exact> {entry.step !== undefined && `for step ${entry.step}`}
          </>
        ),
        tone: "executor",
        body: <Json value={entry.arguments} />,
      };
    case "call_finished":
      return {
        title: entry.is_error ? "The call failed, or was refused" : "The call returned",
        tone: entry.is_error ? "bad" : undefined,
        body: <div className="result">{prose(entry.text)}</div>,
      };
    case "reviewed":
      return { title: "Reviewed", tone: "advisor" };
    case "ended":
      return { title: `Ended: ${entry.status}`, tone: entry.status === "completed" ? "good" : "bad" };
    default:
      return undefined;
  }
}

export const Journal = ({ entries }: { entries: readonly Entry[] }) => (
  <ol className="timeline">
    {entries.map((entry) => {
      const told = tell(entry);
      return (
        told && (
          <li key={entry.seq} className={told.tone}>
            <div className="heading">
              <strong>{told.title}</strong>
              <span className="muted small">{dotted(entry.cost_usd && money(entry.cost_usd), clock(entry.at))}</span>
            </div>
            {told.body}
          </li>
        )
      );
    })}
  </ol>
);
