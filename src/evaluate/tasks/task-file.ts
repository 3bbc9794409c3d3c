import { existsSync, statSync } from "node:fs";
import { dirname, extname } from "node:path";
import { Fault } from "../../core/fault.ts";
import { isObject } from "../../core/json.ts";
import { readDocuments, readJson, readJsonLines } from "./read-documents.ts";
import { readExercises } from "./read-exercises.ts";
import { readTable } from "./read-table.ts";
import { readText } from "./read-text.ts";
import { clientNamed, contentOf, extraFields, fieldName, type Row, type Task, TaskFault, taskOf } from "./task.ts";

const READERS: Record<string, (text: string) => Row[]> = {
  ".jsonl": readJsonLines,
  ".ndjson": readJsonLines,
  ".json": readJson,
  ".yaml": readDocuments,
  ".yml": readDocuments,
  ".csv": readTable,
  ".tsv": readTable,
  ".txt": readTable,
};

export type TaskFile = {
  readonly path: string;
  /** What the tasks' paths start from. */
  readonly folder: string;
  readonly tasks: readonly Task[];
  readonly warnings: readonly string[];
};

const refusal = (message: string) => new Fault("invalid_request", message);

export const faultAt = (path: string, { line, id }: { line: number; id?: string }, problem: string): Fault =>
  refusal(`${[path, line ? `line ${line}` : id].filter(Boolean).join(", ")}: ${problem}`);

function rowsIn(path: string): Row[] {
  const read = READERS[extname(path).toLowerCase()];
  if (!read) throw refusal(`The name of a task file ends in one of ${Object.keys(READERS).join(", ")}: ${path}`);
  const rows = read(readText(path));
  if (!rows.length) throw refusal(`${path} has no tasks.`);
  return rows;
}

/** The row with another client, if it has a client or a workspace. */
function withClient(row: Row, client: string): Row {
  const fields = Object.entries(isObject(row.value) ? row.value : {});
  const isCoding = fields.some(
    ([name, text]) => /^(client|workspace)$/.test(fieldName(name)) && String(text ?? "").trim(),
  );
  const others = fields.filter(([name]) => fieldName(name) !== "client");
  return isCoding ? { ...row, value: { ...Object.fromEntries(others), client } } : row;
}

/**
 * Reads a task file, or a folder of exercises. `client` does every task that has a workspace, in place of the task's
 * own. Throws a Fault that names the line and the cause.
 */
export function readTaskFile(path: string, client?: string): TaskFile {
  const isFolder = existsSync(path) && statSync(path).isDirectory();
  const name = client && clientNamed(client).name;
  try {
    const written = isFolder ? readExercises(path) : rowsIn(path);
    if (isFolder && !name) throw refusal("Exercises need a coding agent. Name one with --client, such as claude.");
    const rows = name ? written.map((row) => withClient(row, name)) : written;
    const tasks = rows.map(taskOf);
    return { path, folder: isFolder ? path : dirname(path), tasks, warnings: [...warningsOn(rows, tasks)] };
  } catch (error) {
    throw error instanceof TaskFault ? faultAt(path, error, error.message) : error;
  }
}

function* warningsOn(rows: readonly Row[], tasks: readonly Task[]) {
  const ignored = new Set(rows.flatMap(extraFields));
  if (ignored.size) yield `These fields are ignored: ${[...ignored].join(", ")}.`;
  const idle = tasks.find(({ workspace, client }) => workspace && !client);
  if (idle)
    yield `Line ${idle.line} has a workspace and no client, so the model answers without seeing or changing it.`;
  const slashed = tasks.find(({ regex = "" }) => /^\/.+\/[gimsu]*$/.test(regex.trim()));
  if (slashed)
    yield `Line ${slashed.line} has a regex between slashes, which the answer must then hold too. For /yes/i, write (?i)yes.`;
  const lines = new Map<string, number>();
  for (const task of tasks) {
    const content = JSON.stringify(contentOf(task));
    const first = lines.get(content);
    if (first)
      yield `Line ${task.line} is a copy of line ${first}. Copies make the intervals too narrow; use --repeats.`;
    else lines.set(content, task.line);
  }
}
