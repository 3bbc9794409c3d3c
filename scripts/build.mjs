import { execSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
execSync("npm exec --no -- tsc --noCheck", { stdio: "inherit" });
execSync("npm exec --no -- vite build console --logLevel warn", { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);
