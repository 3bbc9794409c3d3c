import { isLoopback } from "../../server/access.ts";

/**
 * The variables that take an agent straight to a gateway on this machine. Agents send even loopback requests to a
 * proxy, which would read the prompt and the key, and couldn't deliver them.
 */
export function proxyBypass(url: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const { hostname } = new URL(url);
  const hasProxy = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name) && env[name]);
  if (!hasProxy || !isLoopback(hostname)) return {};
  // Programs differ in which spelling they prefer, and most take * only when it stands alone.
  const extended = (list: string | undefined) => (list === "*" ? list : [list || [], hostname].flat().join());
  return { NO_PROXY: extended(env.NO_PROXY || env.no_proxy), no_proxy: extended(env.no_proxy || env.NO_PROXY) };
}
