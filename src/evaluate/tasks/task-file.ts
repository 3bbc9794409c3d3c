import { readFileSync } from "node:fs";
import { extname, resolve } from "node:path";
import { Fault } from "../../core/fault.ts";
import { reasonOf } from "../../core/system-error.ts";
import { readDocuments, readJsonLines } from "./read-documents.ts";
import { readTable } from "./read-table.ts";
import { contentOf, extraFields, type Row, type Task, TaskFault, taskOf } from "./task.ts";

const READERS: Record<string, (text: string) => Row[]> = {
  ".jsonl": readJsonLines,
  ".ndjson": readJsonLines,
  ".json": readDocuments,
  ".yaml": readDocuments,
  ".yml": readDocuments,
  ".csv": readTable,
  ".tsv": readTable,
  ".txt": readTable,
};

export type TaskFile = { readonly path: string; readonly tasks: readonly Task[]; readonly warnings: readonly string[] };

const refusal = (message: string) => new Fault("invalid_request", message);

export const faultAt = (path: string, line: number, problem: string): Fault =>
  refusal(`${path}, line ${line}: ${problem}`);

/** Throws a Fault that names the line and the cause. */
export function readTaskFile(path: string): TaskFile {
  const read = READERS[extname(path).toLowerCase()];
  if (!read) throw refusal(`The name of a task file ends in one of ${Object.keys(READERS).join(", ")}: ${path}`);
  try {
    const rows = read(textOf(path).replace(/\r\n?/g, "\n"));
    if (!rows.length) throw refusal(`${path} has no tasks.`);
    const tasks = rows.map(taskOf);
    return { path, tasks, warnings: [...warningsOn(rows, tasks)] };
  } catch (error) {
    throw error instanceof TaskFault ? faultAt(path, error.line, error.message) : error;
  }
}

function textOf(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const why = error instanceof TypeError ? "it is not UTF-8 text" : reasonOf(error);
    throw refusal(`Can't read the task file ${resolve(path)}: ${why}.`);
  }
}

function* warningsOn(rows: readonly Row[], tasks: readonly Task[]) {
  const ignored = new Set(rows.flatMap(extraFields));
  if (ignored.size) yield `These fields are ignored: ${[...ignored].join(", ")}.`;
  const lines = new Map<string, number>();
  for (const task of tasks) {
    const content = JSON.stringify(contentOf(task));
    const first = lines.get(content);
    if (first)
      yield `Line ${task.line} is a copy of line ${first}. Copies make the intervals too narrow; use --repeats.`;
    else lines.set(content, task.line);
  }
}
