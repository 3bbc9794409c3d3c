import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { Fault, messageOf } from "../../core/fault.ts";

/** Inside a git hook, these name the hook's repository, and would beat the folder that we run in. */
const LOCATION = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

/** Resolves with git's output. Throws a Fault with what git said. */
export async function git(cwd: string, args: readonly string[], variables?: NodeJS.ProcessEnv): Promise<string> {
  const env = { ...process.env, ...LOCATION, GIT_TERMINAL_PROMPT: "0", ...variables };
  try {
    return (await promisify(execFile)("git", args, { cwd, env, maxBuffer: Infinity })).stdout;
  } catch (error) {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    if (code === "ENOENT") throw new Fault("invalid_request", "git is needed to copy it, and is not on the PATH");
    throw new Fault("invalid_request", `git: ${stderr?.trim() || messageOf(error)}`);
  }
}

/** Makes a repository of a folder, with its files as the only commit. The person's hooks and signing don't apply. */
export async function startRepository(folder: string, variables: NodeJS.ProcessEnv): Promise<void> {
  const steps = [
    ["init", "--quiet", "--initial-branch=main"],
    ["config", "user.name", "Conferee"],
    ["config", "user.email", "eval@localhost"],
    ["add", "--all", "--force"],
    ["-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message=Start"],
  ];
  const plain = { ...variables, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  for (const args of steps) await git(folder, args, plain);
}

/** Gives an empty folder the history of a repository, but no files, and no way to push to it. */
export async function cloneHistory(source: string, folder: string, variables: NodeJS.ProcessEnv): Promise<void> {
  const noPush = `--config=remote.origin.pushurl=${devNull}`;
  await git(
    folder,
    ["clone", "--quiet", "--shared", "--no-checkout", "--origin=origin", noPush, source, "."],
    variables,
  );
  await git(folder, ["reset", "--quiet"], variables);
}

const pathsIn = (listing: string, folder: string) =>
  listing
    .split("\0")
    .filter(Boolean)
    .map((path) => resolve(folder, path));

const LIST_IGNORED = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];

/** The full paths under a folder that its repository ignores. Throws if it is in none. */
export const ignoredIn = async (folder: string): Promise<string[]> => pathsIn(await git(folder, LIST_IGNORED), folder);

/** The same by a folder's `.gitignore` files alone. Git needs a repository for that, and one is made in `spare`. */
export async function ignoredWithoutRepository(folder: string, spare: string): Promise<string[]> {
  await git(spare, ["init", "--quiet", "--bare"]);
  return pathsIn(await git(folder, [`--git-dir=${spare}`, "--work-tree=.", ...LIST_IGNORED]), folder);
}

/** Whether a repository tracks any of these files, which are given by their full paths. */
export const tracksAny = async (repository: string, files: readonly string[]): Promise<boolean> =>
  pathsIn(await git(repository, ["ls-files", "-z"]), repository).some((path) => files.includes(path));
