import { type Command, Option } from "commander";
import { loadQuickly } from "../load-quickly.ts";
import { command, examples, wholeNumber } from "./options.ts";

export function addModelCommands(program: Command): void {
  program.commandsGroup("Using models:");

  command(program, "serve", "run the gateway")
    .option("-p, --port <port>", "the port to listen on", wholeNumber(0, 65_535), 4141)
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .addOption(new Option("--stop-with <pid>").hideHelp())
    .action(async (options) =>
      (await loadQuickly<typeof import("../commands/serve.ts")>("./commands/serve.js")).serve(options),
    );

  command(program, "ask [prompt...]", "ask a model or a route, with no server")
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
    .action(async (words, options) => (await import("../commands/ask.ts")).ask(words, options));

  command(program, "mcp", "offer a route's advisor as MCP tools, over stdio")
    .option("--route <name>", "the route (default: the only one)")
    .action(async (options) => (await import("../commands/mcp.ts")).mcp(options));

  command(program, "eval <tasks>", "compare routes and models on your own tasks, by cost per solved task")
    .option("--arm <name>", "a route or a model to compare; give it once for each", (name, arms: string[] = []) => [
      ...arms,
      name,
    ])
    .addOption(
      new Option(
        "--route <name>",
        "or compare this route with its executor alone and its advisor alone (default: the only one)",
      ).conflicts("arm"),
    )
    .option("--baseline <arm>", "what you use today (default: the first --arm, or else the advisor alone)")
    .option("--client <name>", "claude, codex or opencode, for every task with a workspace")
    .option("--consult", "make advised arms consult first, on tasks without tools")
    .option("--repeats <count>", "how many times each arm tries each task (default: 1)")
    .option("--concurrency <count>", "trials at a time (default: 4, or 1 if a task is a planned run)")
    .option("--max-cost <usd>", "start nothing more once this many US dollars are spent")
    .option("--trial-max-cost <usd>", "fail a trial that has spent this much (default: 5 with a client)")
    .option("--trial-timeout <seconds>", "fail a trial that takes this long (default: 900 with a client)")
    .option("--max-tokens <count>", "the most output tokens for an answer")
    .option("--judge <model>", "the model for judge graders (default: the first advisor)")
    .option("--command-timeout <seconds>", "the time limit for command graders (default: 60, or 300 with workspaces)")
    .option("--results <file>", "where answers are kept (default: <tasks>.results.jsonl)")
    .option("--resume", "reuse the graded results in that file")
    .option("--html <file>", "also write a report with a plot")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      `
Tasks are JSONL, YAML or CSV. Each has a prompt, and equals, contains, regex, command or judge:
  {"prompt": "What is 2 + 2?", "contains": "4"}
  {"prompt": "Fix the bug.", "workspace": "repo", "client": "claude", "command": "npm test"}
They can also be a folder of exercises, laid out as in Aider's polyglot benchmark.
Exit codes: 0 finished, 1 could not start, 3 errors or stopped by the cap, 130 interrupted.`,
    )
    .action(async (tasks, options) => (await import("../commands/eval.ts")).evalCommand(tasks, options));
}
