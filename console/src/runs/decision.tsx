import { useEffect, useState } from "react";
import { parseExact } from "../../../src/core/exact-json.ts";
import { useAction } from "../api/hooks.ts";
import { admin } from "../api/session.ts";
import type { Approval } from "../api/types.ts";
import { Field } from "../ui/form.tsx";
import { Problem } from "../ui/layout.tsx";
import { editableJson, Json } from "../ui/text.tsx";
import { settleHere } from "./overtaken.tsx";

const NAME = "conferee.name";
const SETTLE_MS = 600;

/** False for a moment after `place` changes, so that a tap meant for one approval can't land on the next. */
function useSettled(place: string): boolean {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLE_MS, place);
    return () => clearTimeout(timer);
  }, [place]);
  return settled === place;
}

function parsed(json: string): unknown {
  try {
    return parseExact(json);
  } catch (error) {
    throw new Error(`The arguments are not valid JSON. ${(error as Error).message}`);
  }
}

/** A call's arguments, if there are any, and the means to approve, edit or deny. */
export function Decision({ approval, position }: { approval: Approval; position: number }) {
  const { id, kind, arguments: input } = approval;
  const [edited, setEdited] = useState<string>();
  const [note, setNote] = useState("");
  // Everyone signs in with the one admin token, so only the person can say who they are.
  const [name, setName] = useState(localStorage.getItem(NAME) ?? "");
  const { act, busy, error } = useAction();
  const disabled = !useSettled(`${id} ${position}`) || busy;
  const editing = edited !== undefined;
  const decide = (decision: "approve" | "deny") =>
    act(() => {
      const changed = editing && decision === "approve" ? parsed(edited) : undefined;
      const body = { decision, arguments: changed, note: note.trim() || undefined, by: name.trim() || undefined };
      localStorage.setItem(NAME, name);
      return settleHere(id, () => admin(`approvals/${id}`, { body }));
    });
  return (
    <>
      {input && <Json value={input} />}
      {editing && (
        <Field label="Arguments to use instead">
          <textarea
            className="id"
            rows={edited.split("\n").length + 1}
            spellCheck={false}
            autoCapitalize="off"
            value={edited}
            onChange={(event) => setEdited(event.target.value)}
          />
        </Field>
      )}
      <Field label="Note for the agent (optional)">
        <input maxLength={2000} value={note} onChange={(event) => setNote(event.target.value)} />
      </Field>
      <Field label="Your name, for the record (optional)">
        <input maxLength={200} autoComplete="name" value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
      <Problem>{error}</Problem>
      <div className="row buttons">
        <button type="button" className="button primary" disabled={disabled} onClick={() => decide("approve")}>
          {editing ? "Approve as edited" : "Approve"}
        </button>
        {kind === "call" && (
          <button type="button" className="button" onClick={() => setEdited(editing ? undefined : editableJson(input))}>
            {editing ? "Discard edit" : "Edit"}
          </button>
        )}
        <button type="button" className="button danger" disabled={disabled} onClick={() => decide("deny")}>
          Deny
        </button>
      </div>
    </>
  );
}
