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
    if (lasting.has(value)) results.set(value, markLasting(result));
    return result;
  };
}

/** Whether two lists hold the very same objects. */
export const isSameList = <T>(one: readonly T[], other: readonly T[]): boolean =>
  one.length === other.length && one.every((item, at) => item === other[at]);
