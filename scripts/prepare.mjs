// npm prepares a git URL by running `npm install` in a temporary clone, and lets `--global` leak into that. The clone
// then has no build tools, and without `--install-links` the installed package is a link to it, which is soon deleted.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (process.env.npm_config_global === "true" && !existsSync("node_modules")) {
  if (process.env.npm_config_install_links !== "true") {
    console.error("To install from a git URL, add --install-links. In a clone, run npm install first.");
    process.exit(1);
  }
  execSync("npm ci --global=false --include=dev --ignore-scripts", { stdio: "inherit" });
}
execSync("npm run --global=false build", { stdio: "inherit" });
