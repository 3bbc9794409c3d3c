import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { destination, type Logger, levels, pino } from "pino";
import { Fault, messageOf } from "../../core/fault.ts";
import type { Engine } from "../../engine/engine.ts";
import { isLoopback } from "../../server/access.ts";
import { type Address, type Server, startServer } from "../../server/server.ts";
import { logging } from "../../server/telemetry/log.ts";
import { type ConfigOption, configFile, configFlag } from "../config-option.ts";
import { LOCAL_GATEWAY } from "../gateway/gateway-routes.ts";
import { openEngine } from "../open-engine.ts";

type ServeOptions = ConfigOption &
  Address & {
    /** The process id of `npm start`. A signal ends npm without reaching the gateway, which would live on unseen. */
    readonly stopWith?: string;
  };

const STARTER_POLL_MS = 500;

export async function serve(options: ServeOptions): Promise<void> {
  // Seeing a long request's objects survive a collection, V8 would take such objects for lasting and put all later ones
  // in its old generation, where they keep their requests alive. That adds a sixth to a long request's CPU.
  setFlagsFromString("--no-allocation-site-pretenuring");
  // Optimising the HTTP client's WebAssembly parser would take 40 MB for a moment, of which 10 MB stay, and gain nothing.
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  const level = process.env.CONFEREE_LOG?.toLowerCase() || "info";
  if (!Object.hasOwn(levels.values, level) && level !== "silent")
    throw new Fault("invalid_config", "CONFEREE_LOG: expected debug, info, warn, error or silent.");
  const log = pino({ level, base: undefined }, destination(2));
  // A file that has gone missing by the time of a reload is an error, and not an empty config.
  let config: string | undefined;
  const open = async () => {
    config ??= configFile(options);
    const opened = await openEngine({ config }, logging(log));
    const looped = providerAt(opened, options.port);
    if (!looped) return opened;
    await opened.close();
    const fix = `Unset its base URL variable in this shell, or set providers.${looped}.base_url.`;
    throw new Fault("invalid_config", `The provider ${looped} points at this gateway's own address. ${fix}`);
  };
  const onReload = (refusal?: unknown) =>
    refusal
      ? log.error({ reason: messageOf(refusal) }, "config not reloaded; the old one stays in force")
      : log.info("config reloaded");
  const engine = await open();
  const server = await startServer(engine, options, { open, onReload }).catch((error) => {
    if (error.syscall !== "listen" && error.syscall !== "getaddrinfo") throw error;
    const why = error.code === "EADDRINUSE" ? "it is in use" : error.code;
    throw new Fault(
      "invalid_config",
      `Can't listen on ${options.host}:${options.port}: ${why}. Choose another with --port or --host.`,
    );
  });
  obeySignals(server, Number(options.stopWith), log);
  const needsKey = !isLoopback(options.host) || (await engine.keys.anyExists());
  console.log(welcome(server, options, needsKey));
  engine.pruner.serve();
}

function obeySignals(server: Server, starter: number, log: Logger): void {
  // The service has already logged a refusal.
  process.on("SIGHUP", () => server.service.reload().catch(() => {}));
  const watching = starter > 0 ? setInterval(stopIfOrphaned, STARTER_POLL_MS) : undefined;
  function stopIfOrphaned() {
    if (isRunning(starter)) return;
    log.info("npm has ended, so the gateway stops too; to reload the config, run: conferee reload");
    void stop();
  }
  // A second signal finds no handler, and ends the process at once.
  async function stop() {
    clearInterval(watching);
    process.off("SIGTERM", stop).off("SIGINT", stop);
    await server.close();
    await server.service.engine.close();
    process.exit(0);
  }
  process.on("SIGTERM", stop).on("SIGINT", stop);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** The variable that points a client at the gateway would, in the same shell, point the gateway at itself. */
function providerAt({ catalog }: Engine, port: number): string | undefined {
  const isOurs = (url: URL) => isLoopback(url.host) && url.port === String(port);
  return [...catalog.providers.values()].find(({ baseUrl }) => baseUrl && isOurs(new URL(baseUrl)))?.name;
}

function welcome({ url, service, signInLink }: Server, options: ConfigOption, needsKey: boolean): string {
  const { catalog, routes, dataDir, config } = service.engine;
  const file = configFile(options);
  // Without these, a command would act on another gateway, or on none.
  const ofThisConfig = configFlag(options);
  const ofThisGateway = url === LOCAL_GATEWAY ? ofThisConfig : `${ofThisConfig} --url ${url}`;
  // Output that is no terminal is likely a log, where the link would let its readers in.
  const link = process.stdout.isTTY ? signInLink() : `${url}/ (sign in with: conferee console${ofThisGateway})`;
  const providers = [...catalog.providers.keys()].filter((name) => name !== "demo");
  return `Conferee is listening on ${url}

  Config     ${file ? resolve(file) : "none in this folder; write one with: conferee init"}
  Providers  ${providers.join(", ") || "none yet: set ANTHROPIC_API_KEY or OPENAI_API_KEY, or add one under providers in the config"}
  Routes     ${[...routes.keys()].join(", ") || "none"}
  Data       ${config.database_url ? "PostgreSQL" : dataDir}
  Access     ${needsKey ? `by key; make one with: conferee keys create NAME${ofThisConfig}` : "this machine only, with no key"}
  Console    ${link}
  Reload     conferee reload${ofThisGateway}, or kill -HUP ${process.pid}

Try it on the demo models, which are scripts and need no provider:

  curl ${url}/v1/chat/completions${needsKey ? ' -H "authorization: Bearer $CONFEREE_API_KEY"' : ""} -H 'content-type: application/json' -d '{
    "model": "demo/executor",
    "messages": [{"role": "user", "content": "How do I speed up a slow query?"}],
    "tools": [{"type": "conferee:advisor", "parameters": {"model": "demo/advisor"}}]
  }'
`;
}
