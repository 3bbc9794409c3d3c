import { execSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
execSync("npm exec --no -- tsc --noCheck", { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);
