// Asks a running gateway about its routes.
import * as z from "zod";
import { KEY_VARIABLE } from "../../clients/launch/launcher.ts";
import type { RouteDescription } from "../../clients/launch/route-description.ts";
import { routeDescription } from "../../clients/launch/route-schema.ts";
import { Fault } from "../../core/fault.ts";

export const LOCAL_GATEWAY = "http://127.0.0.1:4141";

const TIMEOUT_MS = 5000;

const modelList = z.object({
  data: z.array(z.object({ owned_by: z.literal("conferee"), route: routeDescription.optional() })),
});

/** The key in the environment. An open gateway ignores it, but agents refuse to start without one. */
export const clientKey = (): string => process.env[KEY_VARIABLE]?.trim() || "unused";

/** The gateway's address without a trailing `/v1`, which each client wants in its own way. */
export function rootOf(address: string): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname)
    throw new Fault(
      "invalid_config",
      "--url: expected an http or https address with no query or password, such as http://127.0.0.1:4141.",
    );
  return url.origin + url.pathname.replace(/(\/v1)?\/*$/, "");
}

/** The routes that the client key may use there. Throws a Fault that says what to do. */
export async function routesAt(url: string): Promise<Map<string, RouteDescription>> {
  const headers = { authorization: `Bearer ${clientKey()}` };
  const response = await fetch(`${url}/v1/models`, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new Fault("invalid_config", `No gateway answers at ${url}; check --url, or start one with conferee serve.`);
  });
  if (response.status === 401 || response.status === 403) {
    const problem = process.env[KEY_VARIABLE] ? "refused your key" : "needs a key";
    const fix = `set ${KEY_VARIABLE} to one from conferee keys create`;
    throw new Fault("unauthenticated", `The gateway at ${url} ${problem}; ${fix}.`);
  }
  const list = modelList.safeParse(await response.json().catch(() => undefined));
  if (!list.success)
    throw new Fault("invalid_config", `${url} answered ${response.status}, and not as Conferee does; check --url.`);
  return new Map(list.data.data.flatMap(({ route }) => (route ? [[route.name, route]] : [])));
}
