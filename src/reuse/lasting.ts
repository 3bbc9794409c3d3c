// A lasting value is one that nothing changes, and that its conversation's next turn is likely to meet again.

/**
 * Where a lasting value keeps what has been worked out from it, out of sight of spreads and JSON. Chains of WeakMap
 * entries would make more work for the garbage collector.
 */
const NOTES = Symbol("notes");

type Note = { readonly work: unknown; readonly next?: Note; inputs: readonly unknown[]; result: unknown };
type Notes = { first?: Note };

const notesOf = (value: object) => (value as { [NOTES]?: Notes })[NOTES];

export function markLasting<T>(value: T): T {
  if (typeof value === "object" && value !== null && !notesOf(value))
    Object.defineProperty(value, NOTES, { value: { first: undefined } });
  return value;
}

function noteIn(notes: Notes | undefined, work: unknown): Note | undefined {
  let note = notes?.first;
  while (note && note.work !== work) note = note.next;
  return note;
}

/** What is worked out from a lasting value lasts too. */
function addNote(notes: Notes, work: unknown, inputs: readonly unknown[], result: unknown): void {
  if (Array.isArray(result)) result.forEach(markLasting);
  else markLasting(result);
  const earlier = noteIn(notes, work);
  if (earlier) Object.assign(earlier, { inputs, result });
  else notes.first = { work, next: notes.first, inputs, result };
}

const NO_INPUTS = [] as const;

/**
 * Makes `work` remember its result for each lasting value. Other values cost nothing more than a look-up. The result
 * must depend on the value alone: further arguments may only word an error.
 */
export function onceIfLasting<Value extends object, Rest extends unknown[], Result>(
  work: (value: Value, ...rest: Rest) => Result,
): (value: Value, ...rest: Rest) => Result {
  return (value, ...rest) => {
    const notes = notesOf(value);
    const note = noteIn(notes, work);
    if (note) return note.result as Result;
    const result = work(value, ...rest);
    if (notes) addNote(notes, work, NO_INPUTS, result);
    return result;
  };
}

/** The same for work that also depends on a list of inputs. Its last result stands while they are the very same. */
export function onceWhileSame<Value extends object, Inputs extends readonly unknown[], Result>(
  work: (value: Value, inputs: Inputs) => Result,
): (value: Value, inputs: Inputs) => Result {
  return (value, inputs) => {
    const notes = notesOf(value);
    const note = noteIn(notes, work);
    if (note && isSameList(note.inputs, inputs)) return note.result as Result;
    const result = work(value, inputs);
    if (notes) addNote(notes, work, inputs, result);
    return result;
  };
}

/** Whether two lists hold the very same objects. */
export const isSameList = <T>(one: readonly T[], other: readonly T[]): boolean =>
  one.length === other.length && one.every((item, at) => item === other[at]);
