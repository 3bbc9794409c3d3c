import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const folder = join(import.meta.dirname, "../portkey");
const entry = join(folder, "node_modules/@portkey-ai/gateway/build/start-server.js");
const preload = new URL("../portkey/loopback.mjs", import.meta.url).href;

const providers = { messages: "anthropic", chat: "openai", responses: "openai" };

/** It has no `--help` to time. */
export const portkey = {
  name: "portkey",
  title: "Portkey 1.15.2",
  translates: true,
  readyPath: "/",

  prepare() {
    if (existsSync(entry)) return;
    console.error("Installing Portkey into bench/portkey (first use only)");
    execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder], {
      stdio: ["ignore", "ignore", "inherit"],
      timeout: 300_000,
    });
  },

  args: ({ port }) => ["--import", preload, entry, `--port=${port}`, "--headless"],

  headers: (dialect, upstream) => ({
    "x-portkey-provider": providers[dialect],
    "x-portkey-custom-host": `${upstream.origin}/v1`,
  }),
};
