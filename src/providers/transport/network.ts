import type { Dispatcher, EnvHttpProxyAgent } from "undici";
import type { Environment } from "../../core/environment.ts";
import { Fault } from "../../core/fault.ts";
import { sharedBeat } from "./beat.ts";
import { sharedReads } from "./shared-reads.ts";

export type Network = {
  readonly idleMs: number;
  readonly maxReplyBytes: number;
  /** Made on first use, since loading the HTTP client takes a tenth of the time that a start does. */
  dispatcher(): Promise<Dispatcher>;
  nextBeat(): Promise<void>;
  close(): Promise<void>;
};

/** Honours the proxy variables, but never sends loopback traffic through a proxy. */
export function openNetwork(env: Environment, idleMs: number, maxReplyBytes: number): Network {
  const noProxy = env.no_proxy || env.NO_PROXY || "";
  const options = {
    httpProxy: proxyIn(env, "HTTP_PROXY"),
    httpsProxy: proxyIn(env, "HTTPS_PROXY"),
    noProxy: noProxy === "*" ? noProxy : `localhost,127.0.0.1,[::1],${noProxy}`,
    connect: { onread: sharedReads() },
    headersTimeout: Math.ceil(idleMs),
    bodyTimeout: Math.ceil(idleMs),
  };
  let made: Promise<Dispatcher> | undefined;
  return {
    idleMs,
    maxReplyBytes,
    dispatcher() {
      made ??= makeDispatcher(options);
      return made;
    },
    nextBeat: sharedBeat(),
    close: async () => (await made)?.close(),
  };
}

/** The package's index also loads its fetch, WebSocket, caches and mocks, which take 5 MB and 30 ms. */
async function makeDispatcher(options: EnvHttpProxyAgent.Options): Promise<Dispatcher> {
  if (options.httpProxy || options.httpsProxy) return new (await import("undici")).EnvHttpProxyAgent(options);
  return new (await import("undici/lib/dispatcher/agent.js")).default(options);
}

function proxyIn(env: Environment, variable: string): string {
  const value = env[variable.toLowerCase()] || env[variable];
  if (!value) return "";
  const url = value.includes("://") ? value : `http://${value}`;
  // The value may hold a password, so it is not quoted.
  if (!URL.canParse(url)) throw new Fault("invalid_config", `${variable}: expected a URL, such as http://proxy:3128.`);
  return url;
}
