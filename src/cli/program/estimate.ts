import { type Command, InvalidArgumentError } from "commander";
import { command, examples } from "./options.ts";

/** The start of a day in UTC. */
function day(text: string): number {
  const start = new Date(`${text}T00:00:00Z`);
  if (start.toJSON()?.slice(0, 10) !== text) throw new InvalidArgumentError("Expected a day, such as 2027-01-31.");
  return start.getTime();
}

export function addEstimateCommand(program: Command): void {
  command(program, "estimate [paths...]", "price your Claude Code and Codex logs on each route, with no key")
    .option("--since <day>", "the first day, as 2027-01-31 (UTC)", day)
    .option("--route <name>", "one route (default: all, or with no routes each provider's starter pair)")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      `\nPaths are .jsonl logs (or .gz or .zst), or folders of them (default: the agents' own folders). Nothing leaves the machine.\n${examples("conferee estimate", "conferee estimate --since 2027-01-01 ~/.codex/sessions")}`,
    )
    .action(async (paths, options) => (await import("../commands/estimate.ts")).estimateCommand(paths, options));
}
