import type { Command } from "commander";
import { addEstimateCommand } from "./estimate.ts";
import { command, filePath } from "./options.ts";

export function addSetupCommands(program: Command): void {
  program.commandsGroup("Setting up:");

  addEstimateCommand(program);

  program
    .command("init")
    .description("write a commented config for the keys that are set")
    .option("-c, --config <file>", "the file to write (default: conferee.yaml)", filePath)
    .action(async (options) => (await import("../commands/init.ts")).init(options));

  command(program, "doctor", "try every model, MCP server and the store, and say what to fix")
    .option("--json", "print JSON")
    .addHelpText("after", "\nEach model is sent one tiny request. Exit codes: 0 no problem, 1 a problem.")
    .action(async (options) => (await import("../commands/doctor.ts")).doctor(options));

  command(program, "setup <client>", "print the settings that put claude, codex, opencode or an sdk on a route")
    .option("--route <name>", "the route (default: the only one)")
    .option(
      "--url <url>",
      "the gateway's address; if given, it is asked for a route that the config lacks (default: http://127.0.0.1:4141)",
    )
    .option("--hooks", "print hooks that give claude or codex an advisor with no gateway")
    .action(async (client, options) => (await import("../commands/setup.ts")).setup(client, options));

  program
    .command("schema")
    .description("print the config's JSON Schema")
    .action(async () => (await import("../commands/init.ts")).schema());
}
