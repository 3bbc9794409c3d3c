import { type Command, Option } from "commander";
import { command, dollars, wholeNumber } from "./options.ts";

export function addManagingCommands(program: Command): void {
  program.commandsGroup("Watching and managing:");

  command(program, "console", "print a link that signs you in to the web console")
    .option("--url <url>", "the gateway's address (default: http://127.0.0.1:4141)")
    .action(async (options) => (await import("../commands/console.ts")).showConsole(options));

  command(program, "reload", "have the running gateway read its config again")
    .option("--url <url>", "the gateway's address (default: http://127.0.0.1:4141)")
    .action(async (options) => (await import("../commands/reload.ts")).reload(options));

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

  const keys = program.command("keys").description("create, edit, list or revoke client keys");
  const keyCommand = (name: string, about: string) => command(keys, name, about).option("--json", "print JSON");
  withLimits(keyCommand("create <name>", "make a key; from then on every request needs one"))
    .option("--approver", "let it decide runs' approvals, and nothing else")
    .action(async (name, options) => (await import("../commands/keys.ts")).createKey(name, options));
  withLimits(keyCommand("edit <key>", "change a key, by its name or id; its secret and history stay"))
    .option("--name <name>", "its new name")
    .option("--no-models", "let it name any route or model")
    .option("--no-budget", "lift its budget")
    .option("--no-rpm", "lift its rate")
    .action(async (key, options) => (await import("../commands/keys.ts")).editKey(key, options));
  keyCommand("list", "list keys and their spend").action(async (options) =>
    (await import("../commands/keys.ts")).listKeys(options),
  );
  keyCommand("revoke <key>", "revoke a key, by its name or id").action(async (key, options) =>
    (await import("../commands/keys.ts")).revokeKey(key, options),
  );
}

const withLimits = (keyCommand: Command) =>
  keyCommand
    .option("--models <globs...>", "the routes and models that it may name (a new key: all)")
    .option("--budget <usd>", "its budget in US dollars", dollars)
    .addOption(new Option("--period <period>", "what the budget covers").choices(["total", "daily", "monthly"]))
    .option("--rpm <count>", "its requests a minute", wholeNumber(1, 1_000_000_000));
