import { type JsonObject, objectOf, parseJson } from "../../core/json.ts";

/**
 * How an agent does one task with nobody there. It takes the prompt on standard input, may edit files and run commands
 * without asking, and has its telemetry and updates off.
 */
export type Headless = {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** What it says to the person in one line of its output, if anything. The last such text is its answer. */
  textIn(line: JsonObject): unknown;
};

/** The final answer in an agent's standard output. Empty if it gave none. */
export const answerIn = ({ textIn }: Headless, output: string): string =>
  output
    .split("\n")
    .map((line) => textIn(objectOf(parseJson(line))))
    .findLast((text) => typeof text === "string")
    ?.trim() ?? "";
