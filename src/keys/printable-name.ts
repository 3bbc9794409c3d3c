import * as z from "zod";

/** A name for a key or a person. Persian and Indian names, and emoji, are written with invisible joiners. */
export const printableName = (longest: number) =>
  z
    .string()
    .trim()
    .regex(
      new RegExp(`^[\\P{C}\\p{Join_Control}]{1,${longest}}$`, "u"),
      `a name is 1 to ${longest} printable characters`,
    );
