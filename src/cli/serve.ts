import { destination, levels, pino } from "pino";
import { Fault } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";
import { isLoopback } from "../server/access.ts";
import { logging } from "../server/log.ts";
import { type Address, startServer } from "../server/server.ts";
import { type ConfigOption, openEngine } from "./open-engine.ts";

export async function serve(options: ConfigOption & Address): Promise<void> {
  const level = process.env.CONFEREE_LOG?.toLowerCase() || "info";
  if (!Object.hasOwn(levels.values, level) && level !== "silent")
    throw new Fault("invalid_config", "CONFEREE_LOG: expected debug, info, warn, error or silent.");
  const engine = await openEngine(options, logging(pino({ level, base: undefined }, destination(2))));
  refuseLoop(engine, options.port);
  const server = await startServer(engine, options).catch((error) => {
    if (error.syscall !== "listen" && error.syscall !== "getaddrinfo") throw error;
    const why = error.code === "EADDRINUSE" ? "it is in use" : error.code;
    throw new Fault(
      "invalid_config",
      `Can't listen on ${options.host}:${options.port}: ${why}. Choose another with --port or --host.`,
    );
  });
  console.log(welcome(engine, server.url));
  void engine.prune();

  // A second signal finds no handler, and ends the process at once.
  const stop = async () => {
    process.off("SIGTERM", stop).off("SIGINT", stop);
    await server.close();
    await engine.close();
    process.exit(0);
  };
  process.on("SIGTERM", stop).on("SIGINT", stop);
}

/** The variable that points a client at the gateway would, in the same shell, point the gateway at itself. */
function refuseLoop({ catalog }: Engine, port: number): void {
  for (const { name, baseUrl } of catalog.providers.values()) {
    const url = baseUrl ? new URL(baseUrl) : undefined;
    if (!url || !isLoopback(url.host) || url.port !== String(port)) continue;
    throw new Fault(
      "invalid_config",
      `The provider ${name} points at this gateway's own address. Unset its base URL variable in this shell, or set providers.${name}.base_url.`,
    );
  }
}

function welcome({ catalog, routes, dataDir }: Engine, url: string): string {
  const providers = [...catalog.providers.keys()].filter((name) => name !== "demo");
  return `Conferee is listening on ${url}

  Providers  ${providers.join(", ") || "none yet: set ANTHROPIC_API_KEY or OPENAI_API_KEY, or write conferee.yaml"}
  Routes     ${[...routes.keys()].join(", ") || "none"}
  Data       ${dataDir}

Try it on the demo models, which are scripts and need no key:

  curl ${url}/v1/chat/completions -H 'content-type: application/json' -d '{
    "model": "demo/executor",
    "messages": [{"role": "user", "content": "How do I speed up a slow query?"}],
    "tools": [{"type": "conferee:advisor", "parameters": {"model": "demo/advisor"}}]
  }'
`;
}
