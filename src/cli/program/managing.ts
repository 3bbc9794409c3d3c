import { type Command, Option } from "commander";
import { command, dollars, wholeNumber } from "./options.ts";

export function addManagingCommands(program: Command): void {
  program.commandsGroup("Watching and managing:");

  command(program, "console", "print a link that signs you in to the web console")
    .option("--url <url>", "the gateway's address (default: http://127.0.0.1:4141)")
    .action(async (options) => (await import("../commands/console.ts")).showConsole(options));

  command(program, "usage", "sum up turns, consultations and spend")
    .option("--by <group>", "day, route, model, key or conversation", "route")
    .option("--since <day>", "the first day, as 2027-01-31 (UTC)")
    .option("--until <day>", "the last day")
    .option("--route <name>", "only this route")
    .option("--model <name>", "only this provider/model")
    .option("--key <id>", "only this client key")
    .option("--limit <count>", "how many conversations to list")
    .addOption(new Option("--format <format>", "the output").choices(["table", "json", "csv"]).default("table"))
    .addOption(new Option("--json", "short for --format json").implies({ format: "json" }))
    .addOption(new Option("--csv", "short for --format csv").implies({ format: "csv" }))
    .action(async ({ json: _json, csv: _csv, ...options }) => (await import("../commands/usage.ts")).usage(options));

  const keys = program.command("keys").description("create, list or revoke client keys");
  const keyCommand = (name: string, about: string) => command(keys, name, about).option("--json", "print JSON");
  keyCommand("create <name>", "make a key; from then on every request needs one")
    .option("--models <globs...>", "the routes and models that it may name (default: all)")
    .option("--budget <usd>", "its budget in US dollars", dollars)
    .addOption(new Option("--period <period>", "what the budget covers").choices(["total", "daily", "monthly"]))
    .option("--rpm <count>", "its requests a minute", wholeNumber(1, 1_000_000_000))
    .action(async (name, options) => (await import("../commands/keys.ts")).createKey(name, options));
  keyCommand("list", "list keys and their spend").action(async (options) =>
    (await import("../commands/keys.ts")).listKeys(options),
  );
  keyCommand("revoke <id>", "revoke a key").action(async (id, options) =>
    (await import("../commands/keys.ts")).revokeKey(id, options),
  );
}
