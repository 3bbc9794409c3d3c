import { execSync } from "node:child_process";
import { chmodSync, readdirSync, rmSync } from "node:fs";

// The compiler leaves behind what it made from a file that has since been moved or deleted.
for (const folder of readdirSync("src")) rmSync(`dist/${folder}`, { recursive: true, force: true });
execSync("tsc --noCheck", { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);
