// A link ends up in scrollback and browser history, so it holds a code that soon expires and not the admin token.
import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { Fault } from "../core/fault.ts";

export const LINK_MINUTES = 10;

const signatureOf = (claim: string, token: string) =>
  createHmac("sha256", token).update(`console ${claim}`).digest("base64url").slice(0, 24);

/** Needs no server: any process that knows the admin token can make one. */
export function signInLink(url: string, token: string, now = Date.now()): string {
  const claim = `${(now + LINK_MINUTES * 60_000).toString(36)}.${randomBytes(3).toString("hex")}`;
  return `${url.replace(/\/+$/, "")}/#code=${claim}.${signatureOf(claim, token)}`;
}

/** Returns a function that takes each live code once, and otherwise throws `unauthenticated`. */
export function codeRedeemer(token: string): (code: string) => void {
  const spent = new Set<string>();
  const refusal = (why: string) =>
    new Fault("unauthenticated", `This sign-in link ${why}. Print another with: conferee console`);
  return (code) => {
    const [, claim = "", expiry = "", signature] = /^((\w+)\.\w+)\.([\w-]{24})$/.exec(code) ?? [];
    if (!signature || !timingSafeEqual(Buffer.from(signature), Buffer.from(signatureOf(claim, token))))
      throw refusal("is incomplete, or was made with another admin token");
    if (Number.parseInt(expiry, 36) <= Date.now()) throw refusal("has expired");
    if (spent.has(claim)) throw refusal("has been used");
    spent.add(claim);
  };
}
