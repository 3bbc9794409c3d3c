#!/usr/bin/env node
// Each command loads its own code when it runs, so that --help stays quick.
import { createRequire } from "node:module";
import { Command, InvalidArgumentError } from "commander";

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

const command = (name: string, about: string) =>
  program
    .command(name)
    .description(about)
    .option("-c, --config <file>", "the config file (default: conferee.yaml, if there is one)");

command("serve", "run the gateway")
  .option("-p, --port <port>", "the port to listen on", port, 4141)
  .option("--host <host>", "the address to listen on", "127.0.0.1")
  .action(async (options) => (await import("./serve.ts")).serve(options));

try {
  await program.parseAsync();
} catch (error) {
  if ((error as Error).name !== "Fault") throw error;
  console.error(`conferee: ${(error as Error).message}`);
  process.exit(1);
}
