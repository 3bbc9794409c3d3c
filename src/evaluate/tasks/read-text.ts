import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Fault } from "../../core/fault.ts";
import { reasonOf } from "../../core/system-error.ts";

/** A file's text, with plain line ends. Throws a Fault. */
export function readText(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    const why = error instanceof TypeError ? "it is not UTF-8 text" : reasonOf(error);
    throw new Fault("invalid_request", `Can't read the task file ${resolve(path)}: ${why}.`);
  }
}
