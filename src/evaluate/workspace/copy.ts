// One trial's copy of a workspace.
import { constants } from "node:fs";
import { cp, lstat, rm } from "node:fs/promises";
import { join } from "node:path";
import { cloneHistory, startRepository } from "./git.ts";
import type { Scratch } from "./scratch.ts";
import type { Snapshot } from "./snapshot.ts";

const copyAll = (from: string, to: string) =>
  cp(from, to, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });

/** Resolves with the folder of a fresh copy, which lacks the hidden files. Without a snapshot it is empty. */
export async function makeCopy(scratch: Scratch, snapshot: Snapshot | undefined): Promise<string> {
  const copy = scratch.make("copy", snapshot?.name ?? "work");
  if (!snapshot) return copy;
  if (snapshot.history) await cloneHistory(snapshot.history, copy, scratch.env);
  await copyAll(snapshot.shown, copy);
  if (snapshot.isRepository && !snapshot.history) await startRepository(copy, scratch.env);
  return copy;
}

/** Puts the hidden files and folders into a copy, in place of whatever the agent left under their names. */
export async function revealHidden({ hidden, hiddenPaths }: Snapshot, copy: string): Promise<void> {
  for (const path of hiddenPaths) {
    await clearWayTo(path, copy);
    await copyAll(join(hidden, path), join(copy, path));
  }
}

/** A link on the way is removed, not followed: it could lead out of the copy. */
async function clearWayTo(path: string, copy: string): Promise<void> {
  let reached = copy;
  for (const name of path.split("/")) {
    reached = join(reached, name);
    if (!(await lstat(reached).catch(() => undefined))?.isDirectory()) break;
  }
  await rm(reached, { recursive: true, force: true });
}
