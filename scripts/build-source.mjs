import { execSync } from "node:child_process";
import { rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
execSync("tsc --noCheck", { stdio: "inherit" });
execSync("vite build console --logLevel warn", { stdio: "inherit" });
// Only the command uses these, and its bundle holds them.
for (const folder of ["cli", "server", "mcp"]) rmSync(`dist/${folder}`, { recursive: true });
await import("./bundle-cli.mjs");
