import { stringify } from "csv-stringify/sync";

/** A spreadsheet would run a conversation named `=…`. Numbers are cast apart, so that a loss keeps its bare minus sign. */
const cast = {
  number: (value: number) => ({ value: value.toFixed(9).replace(/\.?0+$/, ""), escape_formulas: false }),
  string: (text: string) => text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, ""),
  boolean: String,
};

/** Lines of CSV that are safe to open in a spreadsheet, and to print. */
export const toCsv = (rows: unknown[][]): string => stringify(rows, { escape_formulas: true, cast });
