#!/usr/bin/env node
import type { Fault } from "../core/fault.ts";
import { failIfOutputIsLost } from "./output/failed-output.ts";
import { printable } from "./output/terminal.ts";
import { program } from "./program/index.ts";

failIfOutputIsLost();
try {
  await program.parseAsync();
} catch (error) {
  if ((error as Error).name !== "Fault") throw error;
  const { code, message } = error as Fault;
  console.error(`conferee: ${printable(message)}`);
  if (code === "store_unavailable") console.error("Check data_dir or database_url. conferee doctor tries the store.");
  process.exit(1);
}
