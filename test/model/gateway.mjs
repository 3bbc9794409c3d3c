import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startServer } from "./server.mjs";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const ADMIN_TOKEN = "model-test-admin-token";

const { CONFEREE_TEST_EXECUTOR: executor, CONFEREE_TEST_ADVISOR: advisor } = process.env;

/** The models that the environment names in place of the local one, if it does. */
export const ownPair = executor && advisor ? { executor, advisor } : undefined;

/** Only a pair of one's own gets the environment, for its keys. It never gets the settings of a real gateway. */
const env = Object.fromEntries(
  Object.entries(ownPair ? process.env : {}).filter(([name]) => !/^(CONFEREE_|DATABASE_URL|OTEL_)/.test(name)),
);

/** A gateway with this config, and data that is thrown away. */
export async function startGateway(config) {
  const gateway = await startServer({
    command: process.execPath,
    args({ port, home }) {
      const file = join(home, "conferee.yaml");
      writeFileSync(file, JSON.stringify({ data_dir: join(home, "data"), ...config }));
      return [CLI, "serve", "--config", file, "--port", port];
    },
    env: { ...env, CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN },
    health: "/healthz",
  });
  async function lastTurn() {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    const response = await fetch(`${gateway.url}/admin/turns?limit=1`, { headers });
    return (await response.json()).data[0];
  }
  return { ...gateway, lastTurn };
}
