/**
 * Gives a function that returns a sampling setting if it can be sent. One that can't, because the model doesn't sample
 * or because the setting is not `allowed`, is reported to `drop`.
 */
export const samplingFilter =
  (samples: boolean, drop: (what: string) => void) =>
  (name: string, value: number | undefined, allowed = true): number | undefined => {
    if (samples && allowed) return value;
    if (value !== undefined) drop(name);
    return undefined;
  };
