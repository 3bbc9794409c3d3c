const NOTHING = {};

/**
 * `{ ...base, ...more }`, for a turn's hot path. On Node 20, a literal that opens with a spread of data and adds a field
 * gets a new hidden class every time, which adds a tenth to a small request's CPU.
 */
export const extend = <Base extends object, const More extends object>(base: Base, more: More): Base & More => ({
  ...NOTHING,
  ...base,
  ...more,
});
