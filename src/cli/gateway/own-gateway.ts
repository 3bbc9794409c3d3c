// A gateway that serves one agent, for as long as that agent lives.
import { KEY_VARIABLE } from "../../clients/launch/launcher.ts";
import { describeRoute } from "../../config/describe-route.ts";
import { messageOf } from "../../core/fault.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Caller } from "../../keys/caller.ts";
import { startPrivateServer } from "../../server/private-server.ts";
import { chooseRoute } from "../choose-route.ts";
import type { AgentGateway, LaunchOptions } from "../commands/launch.ts";
import { configFile } from "../config-option.ts";
import { openEngine } from "../open-engine.ts";
import { printable } from "../output/terminal.ts";
import { starterEngine } from "../starter-engine.ts";

/** Whoever can open the store needs no key. With one, its limits apply and the ledger names it. */
async function callerIn({ keys }: Engine): Promise<Caller | undefined> {
  const key = process.env[KEY_VARIABLE]?.trim();
  return key && (await keys.anyExists()) ? keys.authenticate([key]) : undefined;
}

export async function serveOwnGateway(options: LaunchOptions): Promise<AgentGateway> {
  // The agent owns the screen, so these wait until it has ended.
  const failures = new Set<string>();
  const onError = (error: unknown) => void failures.add(messageOf(error));
  const file = configFile(options);
  const engine = await (file ? openEngine(options, { onError }) : starterEngine({ onError }));
  const route = describeRoute(chooseRoute(engine.routes, options.route), engine.catalog);
  const server = await startPrivateServer(engine, await callerIn(engine));
  void engine.prune();
  return {
    url: server.url,
    key: server.key,
    route,
    origin: file ? `from ${file}` : "there is no config, so this is the pair that conferee init would write",
    async close() {
      await server.close();
      await engine.close();
      for (const failure of failures) console.error(`conferee: ${printable(failure)}`);
    },
  };
}
