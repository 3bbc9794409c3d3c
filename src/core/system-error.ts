import { getSystemErrorMap } from "node:util";
import { messageOf } from "./fault.ts";

/** Why a file couldn't be used, in words, without the code, the system call and the path. */
export const reasonOf = (error: unknown): string =>
  getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
