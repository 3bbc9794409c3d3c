import type { Command } from "commander";
import { command, examples } from "./options.ts";

/** The same names as in `clients/`, which --help doesn't load. */
const AGENTS = { claude: "Claude Code", codex: "Codex", opencode: "opencode" };

const ABOUT = `
Without --url it uses the gateway on port 4141 if that has the route and --config is not given.
Otherwise it serves one for as long as the agent lives. A client key is read from CONFEREE_API_KEY.
It exits with the agent's code.`;

export function addAgentCommands(program: Command): void {
  program.commandsGroup("Coding agents:");
  for (const [name, title] of Object.entries(AGENTS)) {
    command(program, name, `run ${title} on a route`)
      .usage("[options] [-- its own arguments]")
      .argument("[arguments...]")
      .option("--route <name>", "the route (default: the only one)")
      .option("--url <url>", "a running gateway, in place of a config")
      .showHelpAfterError(`Put ${title}'s own options after --, or add --help to see ours.`)
      .addHelpText("after", ABOUT + examples(`conferee ${name}`, `conferee ${name} --route coder -- --help`))
      .action(async (args, options) => (await import("../commands/launch.ts")).launch(name, args, options));
  }
}
