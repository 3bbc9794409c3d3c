/** Control characters but tab and newline, and the marks that reorder text. */
const CONTROLS = /(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu;

/**
 * Makes text from a model or a client safe to print. An escape sequence loses its control characters and the rest of
 * it shows, so nothing can be hidden inside one.
 */
export const printable = (text: string): string => text.replace(CONTROLS, "");
