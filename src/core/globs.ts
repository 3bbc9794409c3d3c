import picomatch from "picomatch";

/** Names are not paths: a `*` matches across a slash too, and a slash at the end counts. */
const AS_NAMES = { bash: true, dot: true, nonegate: true, strictSlashes: true };

/** Whether a name matches any of the globs. */
export function globMatcher(globs: readonly string[]): (name: string) => boolean {
  const matches = picomatch([...globs], AS_NAMES);
  return (name) => matches(name);
}
