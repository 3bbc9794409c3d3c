// A link ends up in scrollback and browser history, so it holds a code that soon expires and not the admin token.
import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { Fault } from "../../core/fault.ts";

export const LINK_MINUTES = 10;

const signatureOf = (claim: string, token: string) =>
  createHmac("sha256", token).update(`console ${claim}`).digest("base64url").slice(0, 24);

/** Needs no server: any process that knows the admin token can make one. */
export function signInLink(url: string, token: string, now = Date.now()): string {
  const claim = `${(now + LINK_MINUTES * 60_000).toString(36)}.${randomBytes(3).toString("hex")}`;
  return `${url.replace(/\/+$/, "")}/#code=${claim}.${signatureOf(claim, token)}`;
}

export const linkRefusal = (why: string): Fault =>
  new Fault("unauthenticated", `This sign-in link ${why}. Print another with: conferee console`);

/** The id of the link that a live code came from. Otherwise throws `unauthenticated`. */
export function checkCode(code: string, token: string): string {
  const [, claim = "", expiry = "", signature] = /^((\w+)\.\w+)\.([\w-]{24})$/.exec(code) ?? [];
  if (!signature || !timingSafeEqual(Buffer.from(signature), Buffer.from(signatureOf(claim, token))))
    throw linkRefusal("is incomplete, or was made with another admin token");
  if (Number.parseInt(expiry, 36) <= Date.now()) throw linkRefusal("has expired");
  return claim;
}
