import { stringifyExact } from "../../core/exact-json.ts";

export { printable } from "../../core/printable.ts";

/** JSON with nothing invisible in it and nothing left out, since a person approves what they see. */
export const exactly = (value: unknown, indent?: number): string =>
  stringifyExact(value, indent).replace(/(?!\n)[\p{C}\p{Zl}\p{Zp}]/gu, (hidden) =>
    hidden
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );
