import { unescape as percentDecoded } from "node:querystring";

/** Shorter values are placeholders such as "none", and masking those would garble errors. */
const SHORTEST_SECRET = 8;

/** Masks credentials in every string of a JSON value. A credential may be given with its scheme, as in a header. */
export function maskCredentials<T>(value: T, credentials: readonly (string | undefined)[]): T {
  const secrets = credentials
    .map((credential = "") => credential.replace(/^(Bearer|Basic) /i, ""))
    .filter((secret) => secret.length >= SHORTEST_SECRET);
  const mask = (text: string) => secrets.reduce((all, secret) => all.replaceAll(secret, "[redacted]"), text);
  return JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "string" ? mask(each) : each)));
}

/** A shorter part of a path may be a word such as "anthropic", which errors also use in other places. */
const SHORTEST_TOKEN = 16;

/** Whatever in a URL may be a credential, in each spelling that a server might quote it in. */
export function secretsInUrl(url: string): string[] {
  const { username, password, pathname, search, searchParams } = new URL(url);
  const segments = pathname.split("/");
  const path = segments.some(({ length }) => length >= SHORTEST_SECRET) ? pathname.replace(/\/+$/, "") : "";
  const tokens = segments.filter(({ length }) => length >= SHORTEST_TOKEN);
  const written = [path, ...tokens, search.slice(1), ...searchParams.values(), username, password];
  return [...new Set(written.flatMap(spellingsOf))];
}

/** How error pages escape a slash. */
const SLASHES = ["&#x2F;", "&#x2f;", "&#47;", "\\/"];

function spellingsOf(part: string): string[] {
  const decoded = percentDecoded(part);
  return [part, decoded, encodeURIComponent(decoded), ...SLASHES.map((slash) => part.replaceAll("/", slash))];
}
