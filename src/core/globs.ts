import picomatch from "picomatch";

/** Names are not paths, so a `*` matches across a slash too. */
const flat = (name: string) => name.replaceAll("/", ":");

/** Whether a name matches any of the globs. */
export function globMatcher(globs: readonly string[]): (name: string) => boolean {
  const matches = picomatch(globs.map(flat), { dot: true, nonegate: true });
  return (name) => matches(flat(name));
}
