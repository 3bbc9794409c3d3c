import { type Document, isMap, isSeq, LineCounter, type Node, parseAllDocuments, type Scalar, visit } from "yaml";
import { messageOf } from "../../core/fault.ts";
import { fieldName, type Row, TaskFault } from "./task.ts";

/** YAML drops part of `! grep x` and of `rule #5` without a warning. */
function lossIn({ tag, type, range }: Scalar, text: string): string | undefined {
  if (tag === "!") return "text that begins with ! needs quotes";
  const cut = type === "PLAIN" && /^ *#[^\s#]/.test(text.slice(range?.[1]));
  return cut ? "text with # needs quotes; if this is a comment, put a space after the #" : undefined;
}

/** An expected answer is text, so `007`, `1.50` and `true` stay as they were written. */
function keepSpelling(document: Document, text: string, lineAt: (offset?: number) => number): void {
  visit(document, {
    Scalar(_, node) {
      const loss = lossIn(node, text);
      if (loss) throw new TaskFault(lineAt(node.range?.[0]), loss);
      if (node.value !== null && typeof node.value !== "symbol") node.value = node.source;
    },
  });
}

/** A document is a list of tasks, holds one under `tasks`, or is a task itself. */
function itemsOf({ contents }: Document): Node[] {
  const held = isMap(contents) && contents.items.find(({ key }) => fieldName(String(key)) === "tasks")?.value;
  const list = held || contents;
  return (isSeq(list) ? list.items : [list]) as Node[];
}

/** Reads YAML, and so JSON. `firstLine` is where the text begins in its file. */
export function readDocuments(text: string, firstLine = 1): Row[] {
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line + firstLine - 1;
  const rows = parseAllDocuments(text, { lineCounter, prettyErrors: false, merge: true }).flatMap((document) => {
    // An unknown tag is only a warning, but it takes `!` and a word off the front of a value.
    const [problem] = [...document.errors, ...document.warnings];
    if (problem)
      throw new TaskFault(
        lineAt(problem.pos[0]),
        `${problem.message}; use plain spaces, not tabs, and quote text that has : or !`,
      );
    keepSpelling(document, text, lineAt);
    return itemsOf(document).map((item) => {
      const line = lineAt(item?.range?.[0]);
      return { line, value: atLine(line, "", () => item?.toJS(document) ?? null) };
    });
  });
  return rows.filter(({ value }) => value !== null);
}

export function readJsonLines(text: string): Row[] {
  return text.split("\n").flatMap((written, index) => {
    if (!written.trim()) return [];
    atLine(index + 1, "expected one whole JSON object on each line: ", () => JSON.parse(written));
    return readDocuments(written.trim(), index + 1);
  });
}

/** Data tools such as pandas save JSON lines under the name `.json` too. */
export const readJson = (text: string): Row[] =>
  /^\s*\{.*\}\s*\n\s*\{/.test(text) ? readJsonLines(text) : readDocuments(text);

function atLine<T>(line: number, lead: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw new TaskFault(line, lead + messageOf(error));
  }
}
