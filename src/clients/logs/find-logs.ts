import { readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { reasonOf } from "../../core/system-error.ts";
import { CODING_AGENTS } from "../index.ts";

export type LogFile = { readonly path: string; readonly bytes: number };
export type Unreadable = { readonly path: string; readonly reason: string };
export type FindLogsResult = { readonly files: readonly LogFile[]; readonly unreadable: readonly Unreadable[] };

const LOG_NAME = /\.jsonl(\.gz|\.zst)?$/i;

export const usualLogFolders = (env: NodeJS.ProcessEnv): string[] =>
  CODING_AGENTS.flatMap(({ log }) => log?.folders(env, homedir()) ?? []);

/** These files, and the logs anywhere under these folders. Links are followed, and nothing is listed twice. */
export function findLogs(paths: readonly string[]): FindLogsResult {
  const files: LogFile[] = [];
  const unreadable: Unreadable[] = [];
  const seen = new Set<string>();

  function visit(path: string, isNamed: boolean): void {
    try {
      const stats = statSync(path);
      if (!stats.isDirectory() && !isNamed && !(stats.isFile() && LOG_NAME.test(path))) return;
      const real = stats.isFIFO() ? path : realpathSync(path);
      if (seen.has(real)) return;
      seen.add(real);
      if (stats.isDirectory()) for (const name of readdirSync(path).sort()) visit(join(path, name), false);
      else files.push({ path, bytes: stats.size });
    } catch (error) {
      const isDeadLink = (error as NodeJS.ErrnoException).code === "ENOENT" && !isNamed && !LOG_NAME.test(path);
      if (!isDeadLink) unreadable.push({ path, reason: reasonOf(error) });
    }
  }

  for (const path of paths) visit(path, true);
  // A session's own log sorts before the folder of its subagents, which may copy from it.
  return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)), unreadable };
}
