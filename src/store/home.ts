// Configs without a `data_dir` share one store. A home says which of them a key or a piece of content belongs to.
import { digest } from "../core/ids.ts";

const NO_FILE = "none:";

/** `path` is the real path of a config file, or of a program that holds its own config. */
export const homeAt = (path: string): string => digest(path, 12);

/** For a command that runs with no config. `path` is where it looked for one. */
export const homeWithoutFile = (path: string): string => NO_FILE + homeAt(path);

/**
 * Whether a key that was made in one home opens the gateway of another. One made with no config opens any gateway that
 * has none, and that of a config written later in the same folder. A home is null in a store that the config names,
 * and in rows that version 0.1.0 wrote.
 */
export function keyOpens(made: string | null, gateway: string | null): boolean {
  if (made === null || gateway === null || made === gateway) return true;
  return made.startsWith(NO_FILE) && (gateway.startsWith(NO_FILE) || made === NO_FILE + gateway);
}
