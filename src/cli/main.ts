#!/usr/bin/env node
// Each command loads its own code when it runs, so that --help stays quick.
import { createRequire } from "node:module";
import { Command, InvalidArgumentError, Option } from "commander";
import { printable } from "./terminal.ts";

const { version, description } = createRequire(import.meta.url)("../../package.json");

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("A port is a number from 0 to 65535.");
  return Number(text);
}

const program = new Command("conferee")
  .description(description)
  .version(version)
  .showHelpAfterError("Add --help to see the options.");

const command = (name: string, about: string, parent = program) =>
  parent
    .command(name)
    .description(about)
    .option("-c, --config <file>", "the config file (default: conferee.yaml, if there is one)");

command("serve", "run the gateway")
  .option("-p, --port <port>", "the port to listen on", port, 4141)
  .option("--host <host>", "the address to listen on", "127.0.0.1")
  .action(async (options) => (await import("./serve.ts")).serve(options));

command("setup <client>", "print the settings that put claude, codex, opencode or an sdk on a route")
  .option("--route <name>", "the route (default: the only one)")
  .option("--url <url>", "the gateway's address (default: http://127.0.0.1:4141)")
  .action(async (client, options) => (await import("./setup.ts")).setup(client, options));

command("usage", "sum up turns, consultations and spend")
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
  .action(async ({ json: _json, csv: _csv, ...options }) => (await import("./usage.ts")).usage(options));

const keys = program.command("keys").description("create, list or revoke client keys");
const keyCommand = (name: string, about: string) => command(name, about, keys).option("--json", "print JSON");
keyCommand("create <name>", "make a key; from then on every request needs one")
  .option("--models <globs...>", "the routes and models that it may name (default: all)")
  .option("--budget <usd>", "its budget in US dollars", Number)
  .addOption(new Option("--period <period>", "what the budget covers").choices(["total", "daily", "monthly"]))
  .option("--rpm <count>", "its requests a minute", Number)
  .action(async (name, options) => (await import("./keys.ts")).create(name, options));
keyCommand("list", "list keys and their spend").action(async (options) => (await import("./keys.ts")).list(options));
keyCommand("revoke <id>", "revoke a key").action(async (id, options) =>
  (await import("./keys.ts")).revoke(id, options),
);

const runCommands = () => import("./runs.ts");
const runCommand = (...named: Parameters<typeof command>) =>
  command(...named).option("--json", "print JSON, and never ask");
const EXIT_CODES = "\nExit codes: 0 completed, 1 failed, 3 waiting for a person, 4 rejected or cancelled.";

runCommand("run <task>", "have an agent plan a task, get approval, act, and be reviewed")
  .option("-a, --agent <name>", "the agent (default: the only one)")
  .addHelpText("after", EXIT_CODES)
  .action(async (task, options) => (await runCommands()).run(task, options));

const runs = program.command("runs").description("list, show, resume or cancel runs");
runCommand("list", "list the latest runs", runs)
  .option("--status <status>", "only runs with this status, or unfinished")
  .option("--limit <count>", "how many (default: 20)")
  .action(async (options) => (await runCommands()).list(options));
runCommand("show <run>", "show a run's plan, calls and standing", runs).action(async (id, options) =>
  (await runCommands()).show(id, options),
);
runCommand("resume <run>", "carry on with a run", runs)
  .option("--answer <text>", "the answer to its questions")
  .addHelpText("after", EXIT_CODES)
  .action(async (id, options) => (await runCommands()).resume(id, options));
runCommand("cancel <run>", "end a run", runs).action(async (id, options) => (await runCommands()).cancel(id, options));

runCommand("approve <approval>", "approve a waiting plan or call")
  .option("--arguments <json>", "arguments to use in place of the call's")
  .option("--note <text>", "a note for the record")
  .action(async (id, options) => (await runCommands()).decide("approve", id, options));
runCommand("deny <approval>", "deny a waiting plan or call")
  .option("--note <text>", "a note for the agent")
  .action(async (id, options) => (await runCommands()).decide("deny", id, options));

try {
  await program.parseAsync();
} catch (error) {
  if ((error as Error).name !== "Fault") throw error;
  console.error(`conferee: ${printable((error as Error).message)}`);
  process.exit(1);
}
