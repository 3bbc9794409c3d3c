import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { launch, newHome } from "../launch.mjs";
import { APIS } from "./turns.mjs";

const CLI = join(import.meta.dirname, "../../dist/cli/main.js");
/** The memory of a small container, in which Node gives its heap half. */
export const CAP_MB = 1024;
const START_MS = 60_000;

/** A folder with a config in which each dialect names a provider and an advised route. */
export function homeFor(provider) {
  const home = newHome();
  const each = (entry) => Object.fromEntries(Object.keys(APIS).flatMap(entry));
  const price = { input: 1, output: 5 };
  const config = {
    data_dir: "data",
    providers: each((dialect) => [[dialect, { dialect, base_url: `${provider}/${dialect}/v1` }]]),
    models: each((dialect) => ["small", "big"].map((model) => [`${dialect}/${model}`, { price }])),
    routes: each((name) => [
      [name, { executor: `${name}/small`, advisors: [{ model: `${name}/big` }], budget: { usd: 1 } }],
    ]),
    timeouts: { idle_s: 3, heartbeat_s: 1 },
  };
  writeFileSync(join(home, "conferee.yaml"), JSON.stringify(config));
  return home;
}

/** One life of the gateway. */
export async function startGateway(home) {
  writeFileSync(join(home, "output.log"), "");
  const child = launch([`--max-old-space-size=${CAP_MB / 2}`, CLI, "serve", "--port", "0"], home);
  for (const began = Date.now(); child.isRunning() && Date.now() - began < START_MS; await sleep(50)) {
    const [, origin] = /listening on (\S+)\n/.exec(child.lastOutput()) ?? [];
    if (origin) return { ...child, http: new Pool(origin, { keepAliveTimeout: 30_000 }) };
  }
  throw new Error(`The gateway did not start:\n${child.lastOutput()}`);
}
