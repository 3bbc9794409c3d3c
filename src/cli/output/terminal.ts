/** Control characters but tab and newline, and the marks that reorder text. */
const CONTROLS = /(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu;

/**
 * Makes text from a model or a client safe to print. An escape sequence loses its control characters and the rest of
 * it shows, so nothing can be hidden inside one.
 */
export const printable = (text: string): string => text.replace(CONTROLS, "");

/** JSON with nothing invisible in it and nothing left out, since a person approves what they see. */
export const exactly = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(/(?!\n)[\p{C}\p{Zl}\p{Zp}]/gu, (hidden) =>
    hidden
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );
