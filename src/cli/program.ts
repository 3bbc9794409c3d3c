// Each command loads its own code when it runs, so that --help stays quick.
import { Command, InvalidArgumentError, Option } from "commander";
import { description, version } from "./manifest.ts";

const wholeNumber = (least: number, most: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most)
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  return Number(text);
};

function dollars(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError("Expected a number, such as 2.50.");
  return Number(text);
}

function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError(`Expected JSON, in single quotes for the shell: '{"table": "old"}'`);
  }
}

const examples = (...lines: string[]) => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;

export const program = new Command("conferee")
  .description(description)
  .version(version)
  .helpCommand(false)
  .showHelpAfterError("Add --help to see the options.");

const command = (name: string, about: string, parent = program) =>
  parent
    .command(name)
    .description(about)
    .option("-c, --config <file>", "the config file (default: conferee.yaml, if there is one)");

program.commandsGroup("Setting up:");

program
  .command("init")
  .description("write a commented config for the keys that are set")
  .option("-c, --config <file>", "the file to write (default: conferee.yaml)")
  .action(async (options) => (await import("./init.ts")).init(options));

command("doctor", "try every model, MCP server and the store, and say what to fix")
  .option("--json", "print JSON")
  .addHelpText("after", "\nEach model is sent one tiny request. Exit codes: 0 no problem, 1 a problem.")
  .action(async (options) => (await import("./doctor.ts")).doctor(options));

command("setup <client>", "print the settings that put claude, codex, opencode or an sdk on a route")
  .option("--route <name>", "the route (default: the only one)")
  .option("--url <url>", "the gateway's address (default: http://127.0.0.1:4141)")
  .action(async (client, options) => (await import("./setup.ts")).setup(client, options));

program
  .command("schema")
  .description("print the config's JSON Schema")
  .action(async () => (await import("./init.ts")).schema());

program.commandsGroup("Using models:");

command("serve", "run the gateway")
  .option("-p, --port <port>", "the port to listen on", wholeNumber(0, 65_535), 4141)
  .option("--host <host>", "the address to listen on", "127.0.0.1")
  .action(async (options) => (await import("./serve.ts")).serve(options));

command("ask [prompt...]", "ask a model or a route, with no server")
  .option("-m, --model <name>", "a route or provider/model (default: the only route)")
  .option("-a, --advisor <name>", "a model that it may consult, in place of a route's")
  .option("--consult", "consult that advisor first, whether or not the model would")
  .option("-s, --system <text>", "the system prompt")
  .option("--max-tokens <count>", "the longest answer", wholeNumber(1, 10_000_000))
  .option("--json", "print the answer, the advice and the cost as JSON")
  .addHelpText(
    "after",
    examples(
      'conferee ask -m demo/executor -a demo/advisor "How do I speed up a query?"',
      'git diff | conferee ask -m coder "Review this change." > review.md',
    ),
  )
  .action(async (words, options) => (await import("./ask.ts")).ask(words, options));

command("mcp", "offer a route's advisor as MCP tools, over stdio")
  .option("--route <name>", "the route (default: the only one)")
  .action(async (options) => (await import("./mcp.ts")).mcp(options));

command("eval <tasks>", "compare a route with its executor alone and its advisor alone, on your own tasks")
  .option("--route <name>", "the route (default: the only one)")
  .option("--repeats <count>", "how many times each arm tries each task (default: 1)")
  .option("--concurrency <count>", "trials at a time (default: 4, or 1 if a task names an agent)")
  .option("--max-cost <usd>", "start nothing more once this many US dollars are spent")
  .option("--max-tokens <count>", "the most output tokens for an answer")
  .option("--judge <model>", "the model for judge graders (default: the first advisor)")
  .option("--command-timeout <seconds>", "the time limit for command graders (default: 60)")
  .option("--results <file>", "where answers are kept (default: <tasks>.results.jsonl)")
  .option("--resume", "reuse the graded results in that file")
  .option("--html <file>", "also write a report with a plot")
  .option("--json", "print JSON")
  .addHelpText(
    "after",
    `
Tasks are JSONL, YAML or CSV. Each has a prompt, and equals, contains, regex, command or judge:
  {"prompt": "What is 2 + 2?", "contains": "4"}
Exit codes: 0 finished, 1 could not start, 3 errors or stopped by the cap, 130 interrupted.`,
  )
  .action(async (tasks, options) => (await import("./eval.ts")).evalCommand(tasks, options));

program.commandsGroup("Watching and managing:");

command("console", "print a link that signs you in to the web console")
  .option("--url <url>", "the gateway's address (default: http://127.0.0.1:4141)")
  .action(async (options) => (await import("./console.ts")).showConsole(options));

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
  .option("--budget <usd>", "its budget in US dollars", dollars)
  .addOption(new Option("--period <period>", "what the budget covers").choices(["total", "daily", "monthly"]))
  .option("--rpm <count>", "its requests a minute", wholeNumber(1, 1_000_000_000))
  .action(async (name, options) => (await import("./keys.ts")).create(name, options));
keyCommand("list", "list keys and their spend").action(async (options) => (await import("./keys.ts")).list(options));
keyCommand("revoke <id>", "revoke a key").action(async (id, options) =>
  (await import("./keys.ts")).revoke(id, options),
);

program.commandsGroup("Planned runs:");

const runCommands = () => import("./runs.ts");
const runCommand = (...named: Parameters<typeof command>) =>
  command(...named).option("--json", "print JSON, and never ask");
const EXIT_CODES = "\nExit codes: 0 completed, 1 failed, 3 waiting for a person, 4 rejected or cancelled.";

runCommand("run <task...>", "have an agent plan a task, get approval, act, and be reviewed")
  .option("-a, --agent <name>", "the agent (default: the only one)")
  .addHelpText("after", EXIT_CODES)
  .action(async (words, options) => (await runCommands()).run(words.join(" "), options));

const runs = program.command("runs").description("list, show, resume or cancel runs");
runCommand("list", "list the latest runs", runs)
  .option("--status <status>", "only runs with this status, or unfinished")
  .option("--limit <count>", "how many (default: 20)", wholeNumber(1, 1000))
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
  .option("--arguments <json>", "arguments to use in place of the call's", json)
  .option("--note <text>", "a note for the record")
  .action(async (id, options) => (await runCommands()).decide("approve", id, options));
runCommand("deny <approval>", "deny a waiting plan or call")
  .option("--note <text>", "a note for the agent")
  .action(async (id, options) => (await runCommands()).decide("deny", id, options));
