import type { Command } from "commander";
import { command, jsonValue, wholeNumber } from "./options.ts";

export function addRunCommands(program: Command): void {
  program.commandsGroup("Planned runs:");

  const runCommands = () => import("../commands/runs.ts");
  const runCommand = (...named: Parameters<typeof command>) =>
    command(...named).option("--json", "print JSON, and never ask");
  const EXIT_CODES = "\nExit codes: 0 completed, 1 failed, 3 waiting or paused, 4 rejected or cancelled.";

  runCommand(program, "run <task...>", "have an agent plan a task, get approval, act, and be reviewed")
    .option("-a, --agent <name>", "the agent (default: the only one)")
    .option("--metadata <json>", "context for its tools, its webhooks and its record", jsonValue)
    .addHelpText("after", EXIT_CODES)
    .action(async (words, options) => (await runCommands()).run(words.join(" "), options));

  const runs = program.command("runs").description("list, show, resume or cancel runs");
  runCommand(runs, "list", "list the latest runs")
    .option("--status <status>", "only runs with this status, or unfinished")
    .option("--search <text>", "only runs with this in their id, agent, task or metadata")
    .option("--before <run>", "only runs older than this one")
    .option("--limit <count>", "how many (default: 20)", wholeNumber(1, 1000))
    .action(async (options) => (await runCommands()).listRuns(options));
  runCommand(runs, "show <run>", "show a run's plan, calls and standing").action(async (id, options) =>
    (await runCommands()).show(id, options),
  );
  runCommand(runs, "resume <run>", "carry on with a run")
    .option("--answer <text>", "the answer to its questions")
    .option("--question <id>", "refuse the answer unless this is still the open question")
    .addHelpText("after", EXIT_CODES)
    .action(async (id, options) => (await runCommands()).resume(id, options));
  runCommand(runs, "cancel <run>", "end a run").action(async (id, options) =>
    (await runCommands()).cancel(id, options),
  );

  runCommand(program, "approve <approval>", "approve a waiting plan or call")
    .option("--arguments <json>", "arguments to use in place of the call's", jsonValue)
    .option("--note <text>", "a note for the agent")
    .option("--by <name>", "who decided, for the record (default: this account)")
    .action(async (id, options) => (await runCommands()).decide("approve", id, options));
  runCommand(program, "deny <approval>", "deny a waiting plan or call")
    .option("--note <text>", "a note for the agent")
    .option("--by <name>", "who decided, for the record (default: this account)")
    .action(async (id, options) => (await runCommands()).decide("deny", id, options));
}
