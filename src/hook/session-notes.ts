// What a hook remembers of a session between events. It holds no content, and is read without opening the store.

import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Fault } from "../core/fault.ts";
import { digest } from "../core/ids.ts";
import { objectOf, parseJson } from "../core/json.ts";
import { reasonOf } from "../core/system-error.ts";
import { DAY_MS } from "../core/time.ts";
import type { Mark } from "../core/transcript.ts";

/**
 * A consultation's mark, which an agent's log has no place for. It belongs where the log ended then, in bytes, or
 * after what the log still lacked: the result of a call, or the person's prompt.
 */
export type PlacedMark = Mark & {
  readonly offset: number;
  readonly afterCall?: string;
  readonly afterPrompt?: boolean;
};

/** A call that advice kept from running, and where the log ended then. */
export type Hold = { readonly call: string; readonly offset: number };

type Note = { readonly mark?: PlacedMark; readonly hold?: Hold | null; readonly told?: string };

/** Claude Code keeps its logs this long. */
const KEPT_MS = 30 * DAY_MS;

export class SessionNotes {
  readonly #folder: string;
  readonly #file: string;

  constructor(folder: string, session: string) {
    this.#folder = folder;
    this.#file = join(folder, digest(session));
  }

  get marks(): PlacedMark[] {
    return this.#read().flatMap(({ mark }) => mark ?? []);
  }

  addMark(mark: PlacedMark): void {
    this.#add({ mark });
  }

  get hold(): Hold | undefined {
    return this.#read().findLast(({ hold }) => hold !== undefined)?.hold ?? undefined;
  }

  setHold(hold: Hold | null): void {
    this.#add({ hold });
  }

  /** True the first time in a session for each problem, and every time if that can't be remembered. */
  isNews(problem: string): boolean {
    const told = digest(problem);
    if (this.#read().some((note) => note.told === told)) return false;
    try {
      this.#add({ told });
    } catch {
      // The person hears it again, which is better than never.
    }
    return true;
  }

  /**
   * Runs `work` unless another hook of this session is at work, as happens with parallel calls. Throws a Fault if notes
   * can't be written, since a checkpoint that leaves no mark would fire without end.
   */
  async alone<T>(work: () => Promise<T>): Promise<T | undefined> {
    const lock = `${this.#file}.lock`;
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      if (isAbandoned(lock)) rmSync(lock, { force: true });
      writeFileSync(lock, String(process.pid), { flag: "wx" });
    } catch (error) {
      const { code, path } = error as NodeJS.ErrnoException;
      if (code === "EEXIST" && path === lock) return undefined;
      throw new Fault("store_unavailable", `Can't write in ${this.#folder}: ${reasonOf(error)}`);
    }
    return work().finally(() => rmSync(lock, { force: true }));
  }

  /** Deletes the notes of sessions that are long over. */
  prune(): void {
    for (const file of readdirSync(this.#folder).map((name) => join(this.#folder, name))) {
      const changed = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (changed < Date.now() - KEPT_MS) rmSync(file, { force: true });
    }
  }

  #read(): Note[] {
    return contentOf(this.#file)
      .split("\n")
      .filter(Boolean)
      .map((line) => objectOf(parseJson(line)));
  }

  #add(note: Note): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    appendFileSync(this.#file, `${JSON.stringify(note)}\n`);
  }
}

function contentOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/** No agent lets a hook run this long. */
const LONGEST_HOOK_MS = 600_000;

function isAbandoned(lock: string): boolean {
  const taken = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  if (taken === undefined) return false;
  try {
    process.kill(Number(contentOf(lock)) || process.pid, 0);
    return taken < Date.now() - LONGEST_HOOK_MS;
  } catch {
    return true;
  }
}
