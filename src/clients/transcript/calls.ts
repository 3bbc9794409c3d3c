// What a call does and how it went. A transcript doesn't say which agent made it, so every agent's knowledge applies.

import { objectOf, parseJson } from "../../core/json.ts";
import { type Call, isText, type Message, type Result, textOf } from "../../core/transcript.ts";
import { errorFlagOf } from "../../dialects/error-flag.ts";
import type { Effect } from "../coding-agent.ts";
import { CODING_AGENTS } from "../index.ts";

const TOOLS = new Map(CODING_AGENTS.flatMap(({ tools }) => Object.entries(tools)));

/** A tool that we don't know counts as a change. So does an MCP server's, whatever it is called. */
export function effectOf({ name, namespace, arguments: input }: Call): Effect {
  const effect = namespace?.startsWith("mcp") ? undefined : TOOLS.get(name);
  return typeof effect === "function" ? effect(objectOf(parseJson(input))) : (effect ?? "change");
}

/** The files that a call names, if its input is a patch in an agent's own format. */
export const filesPatchedBy = ({ arguments: input }: Call): string[] =>
  CODING_AGENTS.flatMap(({ patchedFile }) =>
    patchedFile ? Array.from(input.matchAll(patchedFile), ([, file = ""]) => file) : [],
  );

/** `refused` means that a person declined or interrupted the call. */
export type CallOutcome = "ok" | "failed" | "refused";

/** How tools commonly word a failure, and harnesses an exit code. */
const FAILURE =
  /^\s*(?:error\b(?![./-]\w)|\{\s*"error"\s*:(?!\s*(?:null|false|""))|traceback \(most)|^exit code:? -?[1-9]|<returncode>-?[1-9]|"(?:exit_?code|returncode)": ?-?[1-9]/im;
/** These count only as a result's first words. Further on, they may be in a file or a log that was read. */
const OPENING_FAILURE =
  /^\s*(?:(?:\w*(?:error|exception)|fatal|ENOENT|EACCES):|[<[]error[>\]]|(?:an|mcp) error\b|(?:(?:command|tool|execution) )+(?:failed|exited with code [1-9])|failed to\b|\{\s*"(?:(?:success|ok)": ?false|status": ?"(?:error|failed)"))/i;

/** Harnesses put the exit code first, and what follows it is the program's own output. */
const SUCCESS = /^exit code:? 0$|<returncode>0</im;

const OPENING_LENGTH = 300;

/** Goes by the result's error flag. Where that is undefined, as on Chat and Responses, it goes by the wording. */
export function outcomeOf(result: Result): CallOutcome {
  const flag = errorFlagOf(result);
  if (flag === false) return "ok";
  const opening = result.content.find(isText)?.text.slice(0, OPENING_LENGTH) ?? "";
  if (CODING_AGENTS.some(({ wording }) => wording.refusal.test(opening))) return "refused";
  if (flag) return "failed";
  if (SUCCESS.test(opening) || CODING_AGENTS.some(({ wording }) => wording.success?.test(opening))) return "ok";
  if (FAILURE.test(opening) || OPENING_FAILURE.test(opening)) return "failed";
  return CODING_AGENTS.some(({ wording }) => wording.failure?.test(opening)) ? "failed" : "ok";
}

export const goesOnInBackground = ({ content }: Result): boolean =>
  CODING_AGENTS.some(({ wording }) => wording.backgrounded?.test(content.find(isText)?.text ?? ""));

/** The ids of the calls whose work in the background is over, by an agent's notes in this message. */
export const endedInBackground = ({ role, parts }: Message): string[] =>
  CODING_AGENTS.flatMap(({ wording: { backgroundEnd } }) =>
    backgroundEnd && role !== "assistant" ? Array.from(textOf(parts).matchAll(backgroundEnd), ([, id = ""]) => id) : [],
  );

/** A result's text without what its agent stamps on each one, so that a result that repeats reads the same. */
export const steadyText = ({ content }: Result): string =>
  CODING_AGENTS.reduce(
    (text, { wording }) => (wording.stamps ? text.replace(wording.stamps, "") : text),
    textOf(content),
  );

/** Whether a result's text is this output of a command, under an agent's heading. */
export const isHeadedOutput = (text: string, output: string): boolean =>
  CODING_AGENTS.some(
    ({ wording: { outputHeading } }) => outputHeading && text.endsWith(`\n${outputHeading}\n${output}`),
  );

const ASKS_PERSON = new Set(CODING_AGENTS.flatMap(({ asksPerson }) => asksPerson));

/** Whether a result is a person's doing: their answer to a question, or their refusal with any reason that they gave. */
export const holdsPersonsAnswer = (call: Call | undefined, result: Result): boolean =>
  ASKS_PERSON.has(call?.name ?? "") || outcomeOf(result) === "refused";
