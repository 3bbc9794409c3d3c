import { type Command, Option } from "commander";
import { command, dollarAmount, wholeNumber } from "./options.ts";

export function addManagingCommands(program: Command): void {
  program.commandsGroup("Watching and managing:");

  command(program, "console", "print a link that signs you in to the web console")
    .option("--url <url>", "the gateway's address (default: http://127.0.0.1:4141)")
    .action(async (options) => (await import("../commands/console.ts")).showConsole(options));

  command(program, "reload", "have the running gateway read its config again")
    .option("--url <url>", "the gateway's address (default: http://127.0.0.1:4141)")
    .action(async (options) => (await import("../commands/reload.ts")).reload(options));

  withLedgerFilters(command(program, "usage", "sum up turns, consultations and spend"))
    .option(
      "--by <groups>",
      "day, route, model, provider, key, trigger, arm or conversation; or several, as key,day",
      "route",
    )
    .addOption(new Option("--sort <order>", "the latest or the most costly first").choices(["recent", "cost"]))
    .option(
      "--limit <count>",
      "how many conversations (default: 100), or other rows with --sort or --offset",
      wholeNumber(1, 10_000),
    )
    .option("--offset <count>", "how many rows to skip", wholeNumber(0, 1_000_000_000))
    .addOption(new Option("--format <format>", "the output").choices(["table", "json", "csv"]).default("table"))
    .addOption(new Option("--json", "short for --format json").implies({ format: "json" }))
    .addOption(new Option("--csv", "short for --format csv").implies({ format: "csv" }))
    .action(async ({ json: _json, csv: _csv, ...options }) => (await import("../commands/usage.ts")).usage(options));

  withLedgerFilters(command(program, "turns", "list turns, newest first, or export them"))
    .option("--conversation <name>", "only this conversation")
    .option("--id <id>", "only this turn")
    .addOption(new Option("--status <status>", "only those that ended so").choices(["ok", "error", "aborted"]))
    .option("--consulted", "only those with a consultation")
    .option("--fallback", "only those that a fallback answered")
    .option("--limit <count>", "how many (default: 20 in a table, and all in an export)", wholeNumber(1, 1_000_000_000))
    .addOption(new Option("--format <format>", "the output").choices(["table", "csv", "jsonl"]).default("table"))
    .action(async (options) => (await import("../commands/turns.ts")).turns(options));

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

const withLedgerFilters = (ledgerCommand: Command) =>
  ledgerCommand
    .option("--since <day>", "the first day, as 2027-01-31 (UTC)")
    .option("--until <day>", "the last day")
    .option("--route <name>", "only this route")
    .option("--model <name>", "only this provider/model")
    .option("--key <key>", "only this client key, by its name or id");

const withLimits = (keyCommand: Command) =>
  keyCommand
    .option("--models <globs...>", "the routes and models that it may name (a new key: all)")
    .option("--budget <usd>", "its budget in US dollars", dollarAmount)
    .addOption(new Option("--period <period>", "what the budget covers").choices(["total", "daily", "monthly"]))
    .option("--rpm <count>", "its requests a minute", wholeNumber(1, 1_000_000_000));
