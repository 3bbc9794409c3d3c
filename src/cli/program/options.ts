// What the definitions of commands share.

import { type Command, InvalidArgumentError } from "commander";
import { parseExact } from "../../core/exact-json.ts";

export const wholeNumber = (least: number, most: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most)
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  return Number(text);
};

export function dollarAmount(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError("Expected a number, such as 2.50.");
  return Number(text);
}

export function jsonValue(text: string): unknown {
  try {
    return parseExact(text);
  } catch {
    throw new InvalidArgumentError(`Expected JSON, in single quotes for the shell: '{"table": "old"}'`);
  }
}

/** An empty one comes of a variable that isn't set, and must not pass for no config. */
export function filePath(text: string): string {
  if (!text) throw new InvalidArgumentError("Expected a file's path.");
  return text;
}

export const examples = (...lines: string[]) => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;

/** A command that reads the config. */
export const command = (parent: Command, name: string, about: string) =>
  parent
    .command(name)
    .description(about)
    .option("-c, --config <file>", "the config file (default: conferee.yaml, if there is one)", filePath);
