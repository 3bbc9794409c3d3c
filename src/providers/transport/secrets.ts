/** Shorter values are placeholders such as "none", and masking those would garble errors. */
const SHORTEST_SECRET = 8;

/** Masks credentials in every string of a JSON value. A credential may be given with its scheme, as in a header. */
export function masked<T>(value: T, credentials: readonly (string | undefined)[]): T {
  const secrets = credentials
    .map((credential = "") => credential.replace(/^(Bearer|Basic) /i, ""))
    .filter((secret) => secret.length >= SHORTEST_SECRET);
  const mask = (text: string) => secrets.reduce((all, secret) => all.replaceAll(secret, "[redacted]"), text);
  return JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "string" ? mask(each) : each)));
}
