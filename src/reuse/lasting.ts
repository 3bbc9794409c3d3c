/** Values that nothing changes, and that the conversation's next turn is likely to meet again. */
const lasting = new WeakSet<object>();

export function markLasting<T>(value: T): T {
  if (typeof value === "object" && value !== null) lasting.add(value);
  return value;
}

/**
 * Makes `work` remember its result for each lasting value, which makes that result lasting too. Other values cost
 * nothing more than a look-up. The result must depend on the value alone: further arguments may only word an error.
 */
export function onceIfLasting<Value extends object, Rest extends unknown[], Result>(
  work: (value: Value, ...rest: Rest) => Result,
): (value: Value, ...rest: Rest) => Result {
  const results = new WeakMap<Value, Result>();
  return (value, ...rest) => {
    const known = results.get(value);
    if (known !== undefined) return known;
    const result = work(value, ...rest);
    if (lasting.has(value)) results.set(value, markResult(result));
    return result;
  };
}

/** The same for work that also depends on a list of inputs. Its last result stands while they are the very same. */
export function onceWhileSame<Value extends object, Inputs extends readonly unknown[], Result>(
  work: (value: Value, inputs: Inputs) => Result,
): (value: Value, inputs: Inputs) => Result {
  const lastRuns = new WeakMap<Value, { readonly inputs: Inputs; readonly result: Result }>();
  return (value, inputs) => {
    const last = lastRuns.get(value);
    if (last && isSameList(last.inputs, inputs)) return last.result;
    const result = work(value, inputs);
    if (lasting.has(value)) lastRuns.set(value, { inputs, result: markResult(result) });
    return result;
  };
}

function markResult<T>(result: T): T {
  if (Array.isArray(result)) result.forEach(markLasting);
  return markLasting(result);
}

/** Whether two lists hold the very same objects. */
export const isSameList = <T>(one: readonly T[], other: readonly T[]): boolean =>
  one.length === other.length && one.every((item, at) => item === other[at]);
