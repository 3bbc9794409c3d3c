// A workspace's files as they were at a commit.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Fault } from "../../core/fault.ts";
import { git } from "./git.ts";

/** `into` is an empty folder. */
export type CheckOutOptions = { readonly ref: string; readonly into: string; readonly variables: NodeJS.ProcessEnv };

const commitIn = async (folder: string, ref: string) =>
  (await git(folder, ["rev-parse", "--verify", "--quiet", `${ref}^{commit}`]).catch(() => "")).trim();

const clone = (source: string, { into, variables }: CheckOutOptions) =>
  git(into, ["clone", "--quiet", "--no-checkout", "--origin=origin", "--", source, "."], variables);

async function switchTo(commit: string, { ref, into, variables }: CheckOutOptions): Promise<void> {
  if (!commit) throw new Fault("invalid_request", `it has no commit, branch or tag ${ref}`);
  await git(into, ["checkout", "--quiet", "--force", commit, "--"], variables);
}

/** For a URL or a bare repository. Resolves with the folder that has the files. */
export async function checkOutRemote(source: string, options: CheckOutOptions): Promise<string> {
  const { ref, into, variables } = options;
  await clone(source, options);
  await switchTo((await commitIn(into, ref)) || (await commitIn(into, `origin/${ref}`)), options);
  await git(into, ["submodule", "--quiet", "update", "--init", "--recursive"], variables);
  return into;
}

/** The same for a working folder at any depth of its repository, with the submodules that are checked out there. */
export async function checkOutLocal(source: string, options: CheckOutOptions): Promise<string> {
  const { ref, into } = options;
  const [top = "", prefix = ""] = (await git(source, ["rev-parse", "--show-toplevel", "--show-prefix"])).split("\n");
  await clone(top, options);
  // In the clone, origin/main would be the person's main.
  await switchTo(await commitIn(source, ref), options);
  const listing = await git(into, ["ls-files", "--stage", "-z"]);
  for (const [, commit = "", path = ""] of listing.matchAll(/(?<=^|\0)160000 (\w+) 0\t([^\0]+)/g))
    if (existsSync(join(top, path, ".git")))
      await checkOutLocal(join(top, path), { ...options, ref: commit, into: join(into, path) });
  const folder = resolve(into, prefix);
  if (existsSync(folder)) return folder;
  throw new Fault("invalid_request", `${ref} has no folder ${prefix}`);
}
