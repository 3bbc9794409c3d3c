// A call's arguments as a person would want to read them: no JSON escapes, and an edit as a diff.

import { diffLines } from "diff/lib/diff/line.js";
import { filesPatchedBy } from "../../clients/transcript/calls.ts";
import { estimateText } from "../../core/estimate.ts";
import { stringifyExact } from "../../core/exact-json.ts";
import { isObject, type JsonObject, objectOf, parseJson } from "../../core/json.ts";
import type { Call } from "../../core/transcript.ts";
import { maskField } from "../../redact/mask-request.ts";
import type { Redactor } from "../../redact/redactor.ts";
import { clipText } from "./clip.ts";

/** How editing tools name the text to replace, and its replacement. */
const REPLACEMENTS = [
  ["old_string", "new_string"],
  ["oldString", "newString"],
  ["old_str", "new_str"],
  ["old_text", "new_text"],
  ["oldText", "newText"],
  ["search", "replace"],
] as const;
const PATH_FIELDS = ["file_path", "filePath", "path", "notebook_path", "file", "filename"];

/** Comparing takes time in the square of this. Past it, a diff shows the old text and then the new. */
const MOST_CHANGED_LINES = 100;
const MOST_FIELDS = 200;

const inputOf = ({ arguments: raw }: Call): JsonObject => {
  const input = parseJson(raw);
  return isObject(input) ? input : { input: raw };
};

/** The files that a call names. */
export function filesOf(call: Call): string[] {
  const input = inputOf(call);
  const path = PATH_FIELDS.map((field) => input[field]).find((value) => typeof value === "string");
  return path ? [path] : filesPatchedBy(call);
}

/** The arguments, masked, in about `tokens`. Each text is masked before it is compared, while it is still in one piece. */
export function showCall(call: Call, tokens: number, redact: Redactor): string {
  const share = Math.min(1, tokens / Math.max(1, estimateText(call.arguments)));
  let fields = 0;

  function show(name: string, value: unknown): string {
    const text = typeof value === "string" ? value : stringifyExact(value);
    const size = estimateText(text);
    const room = Math.max(size * share, tokens / 4);
    return size > room ? clipText(text, room, redact) : maskField(name, text, redact);
  }

  function lines(input: JsonObject): string[] {
    const pair = REPLACEMENTS.find((names) => names.every((name) => typeof input[name] === "string"));
    const shown = Object.entries(input).flatMap(([name, value]) => {
      if (pair?.some((each) => each === name) || value === false || value === null) return [];
      if (++fields > MOST_FIELDS) return fields === MOST_FIELDS + 1 ? ["[more fields left out]"] : [];
      if (name === "edits" && Array.isArray(value)) return value.flatMap((edit) => lines(objectOf(edit)));
      const text = show(name, value);
      return [`${name}:${text.includes("\n") ? "\n" : " "}${text}`];
    });
    if (!pair || fields++ > MOST_FIELDS) return shown;
    const [before, after] = pair.map((name) => show(name, input[name])) as [string, string];
    const isHidden = before === after && input[pair[0]] !== input[pair[1]];
    return [...shown, diffOf(before, after), ...(isHidden ? ["[the change is in text that is not shown]"] : [])];
  }

  return lines(inputOf(call)).join("\n");
}

function diffOf(before: string, after: string): string {
  const [old, next] = [`${before}\n`, `${after}\n`];
  const changes = diffLines(old, next, { maxEditLength: MOST_CHANGED_LINES }) ?? [
    { value: old, removed: true, added: false },
    { value: next, removed: false, added: true },
  ];
  return changes
    .flatMap(({ value, added, removed }) => {
      const mark = added ? "+" : removed ? "-" : " ";
      return value
        .slice(0, -1)
        .split("\n")
        .map((line) => mark + line);
    })
    .join("\n");
}
