// A gateway that serves one agent, for as long as that agent lives.
import { resolve } from "node:path";
import { parse } from "yaml";
import { KEY_VARIABLE } from "../../clients/launch/launcher.ts";
import { parseConfig } from "../../config/config.ts";
import { describeRoute } from "../../config/describe-route.ts";
import { starterConfig } from "../../config/starter.ts";
import { Fault, messageOf } from "../../core/fault.ts";
import { Engine, type EngineOptions } from "../../engine/engine.ts";
import type { Caller } from "../../keys/caller.ts";
import { startPrivateServer } from "../../server/private-server.ts";
import { homeWithoutFile } from "../../store/home.ts";
import { chooseRoute } from "../choose-route.ts";
import { providersFound } from "../commands/init.ts";
import type { AgentGateway, LaunchOptions } from "../commands/launch.ts";
import { configFile, openEngine, USUAL_FILE } from "../open-engine.ts";
import { printable } from "../output/terminal.ts";

async function starterEngine(options: EngineOptions): Promise<Engine> {
  const { text, note } = starterConfig(await providersFound(), "");
  if (!note) return new Engine(parseConfig(parse(text)), options, { home: homeWithoutFile(resolve(USUAL_FILE)) });
  throw new Fault(
    "invalid_config",
    "Set a provider's API key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY, or name your own models with conferee init.",
  );
}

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
