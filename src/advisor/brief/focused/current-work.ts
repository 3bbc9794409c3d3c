// The work that the advisor is asked about. It is read from the end, since the newest of each kind gets the most room.
import { effectOf, outcomeOf } from "../../../clients/transcript/calls.ts";
import { isReminder, withoutNotes } from "../../../clients/transcript/notes.ts";
import type { Call } from "../../../core/transcript.ts";
import type { Redactor } from "../../../redact/redactor.ts";
import { blockOf, calledName } from "../blocks.ts";
import type { RecordItem } from "../record.ts";
import { filesOf, showCall } from "../show-call.ts";
import { Allowance } from "./allowance.ts";
import { collapseSpace, type Excerpt, leftOut, opening } from "./outline.ts";
import { isPersonsAnswer } from "./terms.ts";

export type CurrentWorkOptions = {
  /** The terms that each item holds, which are shown whatever else is. */
  readonly terms: ReadonlyMap<RecordItem, readonly Excerpt[]>;
  /** The name under which the executor calls this advisor. */
  readonly advisorTool: string;
  /** The advisor is to judge what was done. Otherwise it is to say what to do, and needs more of what was read. */
  readonly isReview: boolean;
  readonly redact: Redactor;
};

/** In tokens: what the newest few of each kind may take, and what older ones may take each and in all. */
const allowances = (isReview: boolean) => ({
  edits: new Allowance({ newest: [5000, 5000, 5000, 5000, 5000], each: 5000, total: 35_000 }),
  /** Other calls that change something, and are too long for a line. */
  commands: new Allowance({ newest: [2000], each: 600, total: 3000 }),
  results: new Allowance({ newest: [1500, 400, 400, 400, 400], each: 2000, total: isReview ? 0 : 8000 }),
  errors: new Allowance({ newest: [1500, 600, 600], each: 200, total: 1500 }),
  /** What commands such as tests printed. */
  outputs: new Allowance({ newest: [800, 400], each: 200, total: 1500 }),
  replies: new Allowance({ newest: [2000], each: 200, total: 800 }),
  advice: new Allowance({ newest: [1000, 600], each: 200, total: 600 }),
  notes: new Allowance({ newest: [800], each: 300, total: 600 }),
});

/** What fits in a line of the outline, in characters. */
const LINE = 160;

export function currentWork(items: readonly RecordItem[], options: CurrentWorkOptions): Excerpt[] {
  const reader = new WorkReader(options);
  return items
    .toReversed()
    .map((item) => reader.excerptsOf(item))
    .reverse()
    .flat();
}

/** Whether a call changes something, and which files it names. */
type Action = { readonly isChange: boolean; readonly files: readonly string[] };

/** Takes items newest first. */
class WorkReader {
  readonly #options: CurrentWorkOptions;
  readonly #room: ReturnType<typeof allowances>;
  /** What a call's line says of its result, where that has no block of its own. */
  readonly #outcomes = new Map<Call, string>();
  readonly #actions = new Map<Call, Action>();
  /** What newer items have made stale: the files that were changed, and the calls and notes that came again. */
  readonly #changedFiles = new Set<string>();
  readonly #repeated = new Set<string>();
  #isLastResult = true;

  constructor(options: CurrentWorkOptions) {
    this.#options = options;
    this.#room = allowances(options.isReview);
  }

  excerptsOf(item: RecordItem): readonly Excerpt[] {
    const terms = this.#options.terms.get(item) ?? [];
    switch (item.kind) {
      case "call":
        return item.call ? [this.#call(item, item.call)] : [];
      case "result":
        return isPersonsAnswer(item) ? terms : [...this.#result(item), ...terms];
      case "note":
        return terms.length || this.#repeats(item.text) ? terms : [this.#note(item)];
      case "reply":
        return [this.#within(this.#room.replies, item, "executor")];
      case "advice":
        return [this.#within(this.#room.advice, item, "earlier advice")];
      case "hosted":
        return [this.#within(this.#room.results, item, "provider's tool")];
      case "tools":
      case "instructions":
      case "person":
        return terms;
    }
  }

  #repeats(text: string): boolean {
    return this.#repeated.size === this.#repeated.add(text).size;
  }

  #actionOf(call: Call): Action {
    const action = this.#actions.get(call) ?? {
      isChange: call.name !== this.#options.advisorTool && effectOf(call) !== "read",
      files: filesOf(call),
    };
    this.#actions.set(call, action);
    return action;
  }

  #line({ number, message }: RecordItem, text: string): Excerpt {
    return { line: `#${number} ${text}`, message };
  }

  /** A block, if the item needs one and there is room. */
  #within(room: Allowance | undefined, item: RecordItem, author: string): Excerpt {
    const limit = item.text.length > LINE || item.media.length ? room?.take(item.text) : undefined;
    if (limit) return blockOf(item, { limit });
    return this.#line(item, `${author}: ${opening(item.text, LINE, this.#options.redact)}`);
  }

  #note(item: RecordItem): Excerpt {
    return this.#within(isReminder(item.text) ? undefined : this.#room.notes, item, "note from the harness");
  }

  #call(item: RecordItem, call: Call): Excerpt {
    const { redact } = this.#options;
    const { isChange, files: named } = this.#actionOf(call);
    const files = isChange ? named : [];
    for (const file of files) this.#changedFiles.add(file);
    const outcome = this.#outcomes.get(call);
    const needsBlock = files.length > 0 || (isChange && item.text.length > LINE);
    const limit = needsBlock ? this.#room[files.length ? "edits" : "commands"].take(item.text) : 0;
    if (limit) {
      const text = showCall(call, limit, redact) + (outcome ? `\n→ ${outcome}` : "");
      // Each field has a share of its own, so a call with many can pass the limit.
      return blockOf(item, { text, limit: 2 * limit });
    }
    const input = files.length
      ? `${opening(files.join(", "), LINE, redact)}, ${leftOut(item.text)}`
      : opening(showCall(call, LINE, redact), LINE, redact);
    return this.#line(item, collapseSpace(`${calledName(item)} ${input}${outcome ? ` → ${outcome}` : ""}`));
  }

  #result(item: RecordItem): Excerpt[] {
    const { call, result, media } = item;
    const text = withoutNotes(item.text) || item.text;
    const hasFailed = result !== undefined && outcomeOf(result) === "failed";
    const isLast = this.#isLastResult;
    this.#isLastResult = false;
    const { isChange = false, files = [] } = call ? this.#actionOf(call) : {};
    const isEdit = isChange && files.length > 0;
    const isStale = call !== undefined && !isEdit && this.#isStale(call, files);
    const isShort = text.length <= LINE && !media.length;

    let limit = 0;
    if (call?.name === this.#options.advisorTool) limit = this.#room.advice.take(text);
    else if (hasFailed) limit = this.#room.errors.take(text);
    else if (isLast || !(isEdit || isStale || isShort)) {
      limit = this.#room.results.take(text);
      if (isChange) limit = Math.max(limit, this.#room.outputs.take(text));
    }
    // Agents add the same notes to result after result, so only the last one's is mentioned.
    const note =
      isLast && text !== item.text ? [this.#note({ ...item, text: item.text.replace(text, ""), media: [] })] : [];
    if (limit) return [blockOf(item, { text, limit }), ...note];

    const said = hasFailed || isShort ? opening(text, LINE, this.#options.redact) || "no output" : undefined;
    const outcome = hasFailed ? `error: ${said}` : (said ?? leftOut(text));
    if (!call) return [this.#line(item, `result of an earlier call: ${outcome}`)];
    this.#outcomes.set(call, outcome);
    return [];
  }

  /** Whether the call was made again later, or read a file that was changed later. */
  #isStale(call: Call, files: readonly string[]): boolean {
    return this.#repeats(`${call.name} ${call.arguments}`) || files.some((file) => this.#changedFiles.has(file));
  }
}
