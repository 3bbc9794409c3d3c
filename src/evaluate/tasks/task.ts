import type { CodingAgent } from "../../clients/coding-agent.ts";
import { CODING_AGENTS } from "../../clients/index.ts";
import { Fault, messageOf } from "../../core/fault.ts";
import { isObject } from "../../core/json.ts";

export const GRADERS = ["equals", "contains", "regex", "command", "judge"] as const;
/** Their order goes into the keys of results, so new ones go last. */
const FIELDS = [
  "id",
  "prompt",
  "system",
  "agent",
  ...GRADERS,
  "client",
  "workspace",
  "ref",
  "hidden",
  "setup",
] as const;
type Field = (typeof FIELDS)[number];

/** All that decides how a task is answered and graded. */
export type TaskContent = { readonly prompt: string } & { readonly [field in Exclude<Field, "id">]?: string };

/** `line` is 0 for an exercise, which is a folder. */
export type Task = TaskContent & { readonly id: string; readonly line: number };

/** A task as its file's format gives it. */
export type Row = { readonly line: number; readonly value: unknown };

export class TaskFault extends Fault {
  readonly line: number;

  constructor(line: number, problem: string) {
    super("invalid_request", problem);
    this.line = line;
  }
}

export const fieldName = (written: string): string => written.trim().toLowerCase();

const isField = (name: string): name is Field => FIELDS.includes(name as Field);

export const contentOf = ({ id: _id, line: _line, ...content }: Task): TaskContent => content;

export const extraFields = ({ value }: Row): string[] =>
  Object.keys(isObject(value) ? value : {}).filter((name) => !isField(fieldName(name)));

/** JavaScript has no `(?i)`, though nearly every other dialect does. */
export function patternOf(regex: string): RegExp {
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(regex) ?? [];
  return new RegExp(regex.slice(prefix.length).normalize(), `u${flags}`);
}

/** Takes an agent's command or its title, in any case. Throws a Fault. */
export function clientNamed(written: string): CodingAgent {
  const plain = (name: string) => name.toLowerCase().replace(/\W/g, "");
  const agent = CODING_AGENTS.find(({ name, title }) => [name, title].map(plain).includes(plain(written)));
  if (agent) return agent;
  const names = CODING_AGENTS.map(({ name }) => name).join(", ");
  throw new Fault("invalid_request", `client: expected one of ${names}, and not ${JSON.stringify(written)}`);
}

/** The patterns under `hidden`, which are split by lines, and by commas and semicolons outside braces. */
export const hiddenPatterns = ({ hidden = "" }: Pick<TaskContent, "hidden">): string[] =>
  hidden
    .split(/\n|[,;](?![^{]*\})/)
    .map((pattern) => pattern.trim().replace(/^\.?\/|\/$/g, ""))
    .filter(Boolean);

const isListOfText = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((each) => typeof each === "string");

/** A blank field counts as left out, as a spreadsheet's empty cell must. */
function fieldsOf({ line, value }: Row): { [field in Field]?: string } {
  if (!isObject(value)) throw new TaskFault(line, "expected a task: a prompt and a grader, as named fields");
  const given = new Map<string, string>();
  for (const [written, held] of Object.entries(value)) {
    const name = fieldName(written);
    const text = name === "hidden" && isListOfText(held) ? held.join("\n") : held;
    if (!isField(name) || text === null) continue;
    if (typeof text !== "string") throw new TaskFault(line, `${name} must be text; put it in quotes`);
    if (given.has(name)) throw new TaskFault(line, `${name} is given twice`);
    if (text.trim()) given.set(name, text);
  }
  return Object.fromEntries(FIELDS.filter((name) => given.has(name)).map((name) => [name, given.get(name)]));
}

function conflictIn({
  agent,
  system,
  client,
  workspace,
  ref,
  hidden,
  setup,
}: Partial<TaskContent>): string | undefined {
  if ((agent || client) && system)
    return `${agent ? "an agent" : "a client"} has its own instructions, so leave out system`;
  if (agent && client) return "give an agent or a client, and not both";
  if (agent && workspace) return "an agent's tools don't work in the copy of a workspace; name a client in its place";
  if (!workspace && (ref || hidden)) return `${ref ? "ref" : "hidden"} needs a workspace`;
  // As a glob, !file matches all else, so the agent would see no files and its work would be overwritten.
  if (hiddenPatterns({ hidden }).some((pattern) => /^!(?!\()/.test(pattern)))
    return "hidden: a pattern can't begin with !; to leave one file in view, write test/!(helper.js)";
  if (setup && !workspace && !client) return "setup needs a workspace";
  return ref?.trim().startsWith("-") ? "ref: expected a commit, a branch or a tag" : undefined;
}

/** Throws a `TaskFault`. */
export function taskOf(row: Row, index: number): Task {
  const { line } = row;
  const { id = String(index + 1), prompt, ...rest } = fieldsOf(row);
  const others = extraFields(row);
  const unknown = others.length ? ` (unknown fields: ${others.join(", ")})` : "";
  if (!prompt) throw new TaskFault(line, `the task has no prompt${unknown}`);
  if (!GRADERS.some((grader) => rest[grader]))
    throw new TaskFault(line, `the task has no grader; fill in one of ${GRADERS.join(", ")}${unknown}`);
  const conflict = conflictIn(rest);
  if (conflict) throw new TaskFault(line, conflict);
  try {
    patternOf(rest.regex ?? "");
  } catch (error) {
    throw new TaskFault(line, `regex: ${messageOf(error)}`);
  }
  try {
    return { id, line, prompt, ...rest, ...(rest.client && { client: clientNamed(rest.client).name }) };
  } catch (error) {
    throw new TaskFault(line, messageOf(error));
  }
}
