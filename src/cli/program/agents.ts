import { type Command, Option } from "commander";
import { command, examples } from "./options.ts";

/** This repeats a little of `clients/`, which --help doesn't load. */
const AGENTS = [
  { name: "claude", title: "Claude Code", hasHooks: true },
  { name: "codex", title: "Codex", hasHooks: true },
  { name: "opencode", title: "opencode", hasHooks: false },
];

const ABOUT = `
Without --url it uses the gateway on port 4141 if that has the route and --config is not given.
Otherwise it serves one for as long as the agent lives. A client key is read from CONFEREE_API_KEY.
With no config, the route is the one that init would write. It exits with the agent's code.
`;

export function addAgentCommands(program: Command): void {
  program.commandsGroup("Coding agents:");
  for (const { name, title, hasHooks } of AGENTS) {
    command(program, name, `run ${title} on a route`)
      .usage("[options] [-- its own arguments]")
      .argument("[arguments...]")
      .option("--route <name>", "the route (default: the only one)")
      .option("--url <url>", "a running gateway, in place of a config")
      .addOption(new Option("--hooks", "keep its own login and model, and advise it from hooks").hideHelp(!hasHooks))
      .showHelpAfterError(`Put ${title}'s own options after --, or add --help to see ours.`)
      .addHelpText("after", ABOUT + examples(`conferee ${name}`, `conferee ${name} --route coder -- --help`))
      .action(async (args, options) => (await import("../commands/launch.ts")).launch(name, args, options));
  }

  command(program, "hook", "advise Claude Code or Codex from its hooks, with no gateway")
    .option("--route <name>", "the route whose advisor, checkpoints and budget apply (default: the only one)")
    .option("--starter", "read no config, and use the route that init would write")
    .addHelpText(
      "after",
      `\nThe agent runs this, with an event on standard input. To give it the hook:\n  conferee claude --hooks        for one run\n  conferee setup claude --hooks  for good`,
    )
    .action(async (options) => (await import("../commands/hook.ts")).hook(options));
}
