import type { ReactNode } from "react";
import { describeActor } from "../../../src/runs/actor.ts";
import { CallTracker } from "../../../src/runs/state/call-tracker.ts";
import type { Actor, Entry } from "../api/types.ts";
import { clock, dotted, money, plural, spaced } from "../ui/format.ts";
import { Exact, Json, Prose } from "../ui/text.tsx";

type Line = { readonly title: ReactNode; readonly tone?: string; readonly body?: ReactNode };
type EntryOf<Type> = Extract<Entry, { type: Type }>;
type ModelCall = EntryOf<"replied">["calls"][number];

const prose = (text?: string) => text && <Prose>{text}</Prose>;
const withActor = (text: string, actor?: Actor) => <Prose>{actor ? `${text} ${describeActor(actor)}` : text}</Prose>;

function planLine({ plan }: EntryOf<"planned">): Line {
  const { recommendation, proposed_steps, missing_information, rejection_reason } = plan;
  if (recommendation === "proceed")
    return { title: `Planned ${plural(proposed_steps.length, "step")}`, tone: "advisor" };
  if (recommendation === "reject") return { title: "Declined", tone: "bad", body: prose(rejection_reason ?? "") };
  return { title: "Asked", tone: "advisor", body: prose(missing_information?.join("\n")) };
}

function decisionLine({ status, edited_arguments, decided_by, note }: EntryOf<"approval_decided">): Line {
  const title = { approved: "Approved", denied: "Denied", expired: "The approval expired" }[status];
  return {
    title: withActor(edited_arguments ? `${title}, with edits,` : title, decided_by),
    tone: status === "approved" ? "good" : "bad",
    body: prose(note),
  };
}

/** `refused` is the executor's call, if it never started and so has not been shown yet. */
function resultLine({ text, is_error, cut_off }: EntryOf<"call_finished">, refused?: ModelCall): Line {
  const result = <div className="result">{prose(text)}</div>;
  if (cut_off) return { title: "The call was cut off, and may have had its effect", tone: "bad", body: result };
  if (!refused)
    return {
      title: is_error ? "The call failed" : "The call returned",
      tone: is_error ? "bad" : undefined,
      body: result,
    };
  return {
    title: (
      <>
        Refused a call to <Exact>{refused.name}</Exact>
      </>
    ),
    tone: "bad",
    body: (
      <>
        <div className="result">
          <Exact>{refused.arguments}</Exact>
        </div>
        {result}
      </>
    ),
  };
}

/** Undefined for an entry that says nothing to a person. Any that can have a cost has a line, so that the costs add up. */
function lineOf(entry: Entry, refused?: ModelCall): Line | undefined {
  switch (entry.type) {
    case "started":
      return { title: `Started in ${spaced(entry.mode)} mode` };
    case "planned":
      return planLine(entry);
    case "adopted":
      return { title: "The plan took force" };
    case "answered":
      return { title: withActor("Answered", entry.by), tone: "good", body: prose(entry.text) };
    case "approval_requested":
      if (!entry.tool) return { title: "Asked for approval of the plan", tone: "advisor" };
      return {
        title: (
          <>
            Asked for approval to call <Exact>{entry.tool}</Exact> {entry.kind === "outcome_unknown" && "again"}
          </>
        ),
        tone: "advisor",
        body: <Json value={entry.arguments} />,
      };
    case "approval_announced":
    case "announced":
      return entry.delivered ? undefined : { title: "The webhook did not accept the notice", tone: "bad" };
    case "approval_decided":
      return decisionLine(entry);
    case "replied":
      if (!entry.calls.length) return { title: "The executor finished", tone: "executor" };
      return {
        title: `The executor asked for ${plural(entry.calls.length, "call")}`,
        tone: "executor",
        body: prose(entry.text),
      };
    case "call_started":
      return {
        title: (
          <>
            {entry.for_caller ? "Asked the application to run" : "Called"} <Exact>{entry.tool}</Exact>{" "}
            {entry.step !== undefined && `for step ${entry.step}`}
          </>
        ),
        tone: "executor",
        body: <Json value={entry.arguments} />,
      };
    case "call_finished":
      return resultLine(entry, refused);
    case "reviewed":
      return { title: "Reviewed", tone: "advisor" };
    case "paused":
      return { title: "Paused", tone: "bad", body: prose(entry.reason) };
    case "resumed":
      return undefined;
    case "interrupted":
      return { title: "A model's turn was interrupted" };
    case "ended":
      return {
        title: withActor(`Ended: ${entry.status}`, entry.by),
        tone: entry.status === "completed" ? "good" : "bad",
      };
  }
}

export function Journal({ entries }: { entries: readonly Entry[] }) {
  const calls = new CallTracker();
  return (
    <ol className="timeline">
      {entries.map((entry) => {
        const line = lineOf(entry, calls.follow(entry));
        const cost = entry.cost_usd && money(entry.cost_usd, entry.cost_complete);
        return (
          line && (
            <li key={entry.seq} className={line.tone}>
              <div className="heading">
                <strong>{line.title}</strong>
                <span className="muted small">{dotted(cost, clock(entry.at))}</span>
              </div>
              {line.body}
            </li>
          )
        );
      })}
    </ol>
  );
}
