import { Fault, messageOf } from "../../core/fault.ts";
import { isObject } from "../../core/json.ts";

export const GRADERS = ["equals", "contains", "regex", "command", "judge"] as const;
const FIELDS = ["id", "prompt", "system", "agent", ...GRADERS] as const;
type Field = (typeof FIELDS)[number];

/** All that decides how a task is answered and graded. */
export type TaskContent = { readonly prompt: string } & { readonly [field in Exclude<Field, "id">]?: string };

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

/** A blank field counts as left out, as a spreadsheet's empty cell must. */
function fieldsOf({ line, value }: Row): { [field in Field]?: string } {
  if (!isObject(value)) throw new TaskFault(line, "expected a task: a prompt and a grader, as named fields");
  const given = new Map<string, string>();
  for (const [written, text] of Object.entries(value)) {
    const name = fieldName(written);
    if (!isField(name) || text === null) continue;
    if (typeof text !== "string") throw new TaskFault(line, `${name} must be text; put it in quotes`);
    if (given.has(name)) throw new TaskFault(line, `${name} is given twice`);
    if (text.trim()) given.set(name, text);
  }
  return Object.fromEntries(FIELDS.filter((name) => given.has(name)).map((name) => [name, given.get(name)]));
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
  if (rest.agent && rest.system) throw new TaskFault(line, "an agent has its own instructions, so leave out system");
  try {
    patternOf(rest.regex ?? "");
  } catch (error) {
    throw new TaskFault(line, `regex: ${messageOf(error)}`);
  }
  return { id, line, prompt, ...rest };
}
