import { chmodSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { newId } from "../../core/ids.ts";
import { endMarkedProcesses, MARK_VARIABLE } from "./processes.ts";

const stillOpen = new Set<Scratch>();

// For an exit that doesn't wait for the trials, as at a second Ctrl-C.
process.on("exit", () => {
  for (const scratch of stillOpen) scratch.close();
});

/** A private temporary folder, and the processes that work in it. */
export class Scratch {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "conferee-eval-")));
  readonly #mark = newId("trial");
  /** With these variables, a process and all that it starts belong here, and so do their temporary files. */
  readonly env: Readonly<Record<string, string>>;

  constructor() {
    stillOpen.add(this);
    const temporary = this.make("tmp");
    this.env = { [MARK_VARIABLE]: this.#mark, TMPDIR: temporary, TEMP: temporary };
  }

  /** Makes a folder inside, and returns its path. */
  make(...path: string[]): string {
    const folder = join(this.folder, ...path);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  endProcesses(): void {
    endMarkedProcesses(this.#mark);
  }

  close(): void {
    stillOpen.delete(this);
    this.endProcesses();
    const remove = () => rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    try {
      remove();
    } catch {
      // Go's module cache, for one, is read-only.
      makeWritable(this.folder);
      remove();
    }
  }
}

function makeWritable(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(join(folder, entry.name));
}
