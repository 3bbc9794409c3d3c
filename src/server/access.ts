import { Fault } from "../core/fault.ts";
import type { Headers } from "../core/request.ts";
import { ANYONE, type Caller } from "../engine/turn.ts";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;
const FORWARDING = /^(forwarded|via|x-real-ip|x-forwarded-.*|cf-connecting-ip|true-client-ip)$/;

export const isLoopback = (host: string): boolean => host === "::1" || LOOPBACK.test(host);

/**
 * Lets in only a request that is plainly from this machine. A web page can reach a loopback port, directly (it has an
 * `Origin`) or by rebinding its own name (it has a foreign `Host`), and a proxy makes any caller look local.
 */
export function admitLocal(headers: Headers): Caller {
  const { host, origin } = headers;
  const foreign = !LOOPBACK.test(String(host))
    ? "host"
    : origin !== undefined && !LOOPBACK.test(String(origin).replace(/^https?:\/\//, ""))
      ? "origin"
      : Object.keys(headers).find((name) => FORWARDING.test(name));
  if (foreign)
    throw new Fault(
      "forbidden",
      `This gateway answers only requests from its own machine, and the ${foreign} header says otherwise.`,
    );
  return ANYONE;
}
