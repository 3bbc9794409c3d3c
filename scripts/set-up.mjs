// Installs and builds whatever is missing or older than its sources.
import { execSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

function refresh(product, sources, command) {
  const madeAt = changedAt(product);
  if (sources.some((source) => changedAt(source) > madeAt)) execSync(command, { stdio: "inherit" });
}

refresh("node_modules/.package-lock.json", ["package-lock.json"], "npm ci --include=dev --ignore-scripts");
refresh("dist/cli/main.js", filesIn("src"), "npm run --silent build:source");
refresh("dist/console/index.html", filesIn("console"), "npm run --silent build:console");
