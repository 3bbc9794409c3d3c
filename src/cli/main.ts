#!/usr/bin/env node
import { program } from "./program.ts";
import { printable } from "./terminal.ts";

try {
  await program.parseAsync();
} catch (error) {
  if ((error as Error).name !== "Fault") throw error;
  console.error(`conferee: ${printable((error as Error).message)}`);
  process.exit(1);
}
