// A workspace as it was when the evaluation began, so that every trial starts from the same files.
import { createHash } from "node:crypto";
import { constants, createReadStream, existsSync, statSync } from "node:fs";
import { copyFile, mkdir, readdir, readlink, realpath, rm, stat, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { Fault } from "../../core/fault.ts";
import { newId } from "../../core/ids.ts";
import { hiddenPatterns, type TaskContent } from "../tasks/task.ts";
import { checkOutLocal, checkOutRemote } from "./check-out.ts";
import { ignoredIn, ignoredWithoutRepository, tracksAny } from "./git.ts";
import type { Scratch } from "./scratch.ts";

export type Snapshot = {
  /** The name of the workspace's folder, which some build tools read. */
  readonly name: string;
  /** The folders that hold what the agent sees, and what it doesn't. */
  readonly shown: string;
  readonly hidden: string;
  /** The files and whole folders that are hidden, from the workspace's root. */
  readonly hiddenPaths: readonly string[];
  readonly isRepository: boolean;
  /** The repository whose history a copy gets. */
  readonly history?: string;
  /** Changes when any file's name, content or right to be run does. */
  readonly digest: string;
};

export type SnapshotOptions = {
  /** What a relative `workspace` starts from. */
  readonly folder: string;
  /** The evaluation's own files, which hold keys and answers, and change as it runs. */
  readonly leftOut: readonly string[];
  readonly scratch: Scratch;
  readonly signal: AbortSignal;
};

const REMOTE = /^([\w+]+:\/\/|[\w.-]+@[\w.-]+:)/;

const isBare = (folder: string) => ["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name)));

function localFolder(workspace: string, from: string): string {
  const path = resolve(from, workspace.replace(/^~(?=\/|$)/, homedir()));
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new Fault("invalid_request", `there is no folder ${path}`);
}

/** Throws if the workspace can't be read, or a `hidden` pattern matches nothing, which would leave the tests in view. */
export async function takeSnapshot(task: TaskContent, options: SnapshotOptions): Promise<Snapshot> {
  const { scratch } = options;
  const [workspace = "", ref] = [task.workspace?.trim(), task.ref?.trim()];
  const source = REMOTE.test(workspace) ? workspace : localFolder(workspace, options.folder);
  const [id, name] = [newId("snapshot"), basename(source, ".git") || "work"];
  const [shown, hidden, checkout] = [scratch.make(id, "shown"), scratch.make(id, "hidden"), scratch.make(id, "clone")];
  const isRemote = REMOTE.test(workspace) || isBare(source);
  const needsClone = Boolean(ref) || isRemote;
  const checkOut = isRemote ? checkOutRemote : checkOutLocal;
  const root = await (needsClone
    ? checkOut(source, { ref: ref ?? "HEAD", into: checkout, variables: scratch.env })
    : realpath(source));
  const isRepository = existsSync(join(root, ".git"));
  const real = (path: string) => realpath(path).catch(() => path);
  const origin = await real(source);
  const leftOut = await Promise.all(
    [...options.leftOut, scratch.folder].map(async (path) => resolve(root, relative(origin, await real(path)))),
  );
  const skipped = new Set(leftOut);
  const copied = await copyTree({ root, shown, hidden, skipped, patterns: hiddenPatterns(task), ...options });
  await rm(checkout, { recursive: true });
  // The history would hold the hidden tests, the commits after `ref`, or the tasks and their answers.
  const hasHistory = isRepository && !needsClone && !task.hidden && !(await tracksAny(root, leftOut));
  const history = hasHistory ? root : undefined;
  return { name, shown, hidden, isRepository, history, ...copied };
}

type CopyTreeOptions = Pick<Snapshot, "shown" | "hidden"> & {
  readonly root: string;
  readonly skipped: Set<string>;
  readonly patterns: readonly string[];
  readonly scratch: Scratch;
  readonly signal: AbortSignal;
};

async function copyTree({ root, shown, hidden, skipped, patterns, scratch, signal }: CopyTreeOptions) {
  const matchers = patterns.map((pattern) => ({ pattern, matches: picomatch(pattern, { dot: true }) }));
  const unmatched = new Set(patterns);
  const hiddenPaths: string[] = [];
  const hash = createHash("sha256");

  async function copyFolder(folder: string, inHidden: boolean, parentHasRules: boolean): Promise<void> {
    const entries = await readdir(join(root, folder), { withFileTypes: true });
    const names = entries.map(({ name }) => name);
    // A submodule, or any other repository inside, has rules of its own.
    const inheritsRules = parentHasRules && !names.includes(".git");
    const ignored = inheritsRules ? [] : await ignoredFrom(join(root, folder), names, !folder, scratch);
    for (const path of ignored ?? []) skipped.add(path);
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      signal.throwIfAborted();
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      const from = join(root, path);
      if (entry.name === ".git" || skipped.has(from)) continue;
      const matching = matchers.filter(({ matches }) => matches(path));
      for (const { pattern } of matching) unmatched.delete(pattern);
      const isHidden = inHidden || matching.length > 0;
      const to = join(isHidden ? hidden : shown, path);
      if (isHidden && !inHidden) {
        hiddenPaths.push(path);
        await mkdir(dirname(to), { recursive: true });
      }
      hash.update(`\0${path}\0`);
      if (entry.isDirectory()) {
        await mkdir(to);
        await copyFolder(path, isHidden, ignored !== undefined);
      } else if (entry.isSymbolicLink()) {
        const target = await linkTarget(from, root);
        await symlink(target, to);
        hash.update(target);
      } else if (entry.isFile()) {
        await copyFile(from, to, constants.COPYFILE_FICLONE);
        hash.update(`${(await stat(to)).mode & constants.S_IXUSR}\0`);
        for await (const chunk of createReadStream(to)) hash.update(chunk);
      }
    }
  }

  await copyFolder("", false, false);
  const [stray] = unmatched;
  if (stray) throw new Fault("invalid_request", `it has nothing that matches ${stray} under hidden, or git ignores it`);
  return { hiddenPaths, digest: hash.digest("hex") };
}

/** The full paths that are ignored under a folder with entries of these names. Undefined if no rules apply to it. */
async function ignoredFrom(folder: string, names: readonly string[], isRoot: boolean, scratch: Scratch) {
  const isRepository = names.includes(".git");
  if (isRoot && isRepository) return ignoredIn(folder);
  const ignored = isRoot || isRepository ? await ignoredIn(folder).catch(() => undefined) : undefined;
  // Git doesn't look inside a folder that the repository around it ignores.
  if (ignored && !ignored.includes(folder)) return ignored;
  return names.includes(".gitignore") ? ignoredWithoutRepository(folder, scratch.make("empty.git")) : undefined;
}

/** A link into the workspace must lead into the copy, and any other to where it led before. */
async function linkTarget(link: string, root: string): Promise<string> {
  const target = resolve(dirname(link), await readlink(link));
  const fromRoot = relative(root, target);
  const isOutside = fromRoot.split(sep)[0] === ".." || isAbsolute(fromRoot);
  return isOutside ? target : relative(dirname(link), target) || ".";
}
