// Each command loads its own code when it runs, so that --help stays quick.
import { Command } from "commander";
import { description, version } from "../manifest.ts";
import { addAgentCommands } from "./agents.ts";
import { addManagingCommands } from "./managing.ts";
import { addRunCommands } from "./runs.ts";
import { addSetupCommands } from "./setting-up.ts";
import { addModelCommands } from "./using-models.ts";

export const program = new Command("conferee")
  .description(description)
  .version(version)
  .helpCommand(false)
  .showHelpAfterError("Add --help to see the options.");

addAgentCommands(program);
addSetupCommands(program);
addModelCommands(program);
addManagingCommands(program);
addRunCommands(program);
