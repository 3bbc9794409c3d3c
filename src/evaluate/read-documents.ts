import { type Document, isMap, isSeq, LineCounter, type Node, parseAllDocuments, visit } from "yaml";
import { messageOf } from "../core/fault.ts";
import { fieldName, type Row, TaskFault } from "./task.ts";

/** An expected answer is text, so `007`, `1.50` and `true` stay as they were written. */
function keepSpelling(document: Document, lineAt: (offset?: number) => number): void {
  visit(document, {
    Scalar(_, node) {
      // YAML takes a lone `!` off the front of a value without a warning, which would turn `! grep x` around.
      if (node.tag === "!") throw new TaskFault(lineAt(node.range?.[0]), "text that begins with ! needs quotes");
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
    if (problem) throw new TaskFault(lineAt(problem.pos[0]), `${problem.message}; text with : or ! may need quotes`);
    keepSpelling(document, lineAt);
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

function atLine<T>(line: number, lead: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw new TaskFault(line, lead + messageOf(error));
  }
}
