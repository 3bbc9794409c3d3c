import type { Endpoint } from "../api/endpoints.ts";
import { Fault } from "../core/fault.ts";
import type { Headers } from "../core/request.ts";
import { ANYONE, type Caller } from "../keys/caller.ts";
import type { Keys } from "../keys/keys.ts";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;
const FORWARDING = /^(forwarded|via|x-real-ip|x-forwarded-.*|cf-connecting-ip|true-client-ip)$/;

export const isLoopback = (host: string): boolean => host === "::1" || LOOPBACK.test(host);

export const bearerIn = ({ authorization }: Headers): string | undefined =>
  /^bearer +(.+)$/i.exec(String(authorization))?.[1];

/** The client API is open only on loopback, and only until the first key is made. Throws a 401 or 403 Fault. */
export async function callerOf(headers: Headers, keys: Keys, onLoopback: boolean): Promise<Caller> {
  if (onLoopback && !(await keys.anyExists())) return admitLocal(headers);
  // Anthropic's clients can send both headers, with a key of Anthropic's own in one.
  return keys.authenticate([bearerIn(headers), headers["x-api-key"]].filter((key) => typeof key === "string"));
}

/** A key either uses models and runs or decides approvals, so that nothing can approve its own work. Throws a 403 Fault. */
export function checkRole({ approver }: Caller, { forApprovers }: Endpoint): void {
  if (approver && !forApprovers)
    throw new Fault("forbidden", "This is an approver's key. It works only at /v1/approvals/ID.");
  if (forApprovers && !approver)
    throw new Fault(
      "forbidden",
      "Only an approver's key works here. The operator makes one with: conferee keys create NAME --approver",
    );
}

/** A database's error can name its address and user, which are not for a caller who has yet to be checked. */
export function hideStoreFailure(error: unknown): never {
  if (!(error instanceof Fault && error.code === "store_unavailable")) throw error;
  const message = "The store failed, so the caller can't be checked. The gateway's log says why.";
  throw new Fault("store_unavailable", message, { cause: error.cause });
}

/**
 * Lets in only a request that is plainly from this machine. A web page can reach a loopback port, directly (it has an
 * `Origin`) or by rebinding its own name (it has a foreign `Host`), and a proxy makes any caller look local.
 */
function admitLocal(headers: Headers): Caller {
  const { host, origin = host } = headers;
  const foreign =
    (!LOOPBACK.test(String(host)) && "host") ||
    (!LOOPBACK.test(String(origin).replace(/^https?:\/\//, "")) && "origin") ||
    Object.keys(headers).find((name) => FORWARDING.test(name));
  if (!foreign) return ANYONE;
  const fix = "To serve others, make a key with: conferee keys create NAME";
  throw new Fault(
    "forbidden",
    `Without keys, this gateway answers only its own machine, and the ${foreign} header says otherwise. ${fix}`,
  );
}
