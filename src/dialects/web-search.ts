// What the dialects share in carrying a provider's own web search.
import { objectOf, stringOf } from "../core/json.ts";
import type { WebSource } from "../core/web-search.ts";

/** Undefined for a filter that names no domain. */
export function readDomains(list: unknown): string[] | undefined {
  const domains = Array.isArray(list) ? list.filter((domain) => typeof domain === "string") : [];
  return domains.length ? domains : undefined;
}

/** The entries of a list that have an address. `open` finds the object that holds it, where that is not the entry. */
export function readSources(list: unknown, open = (entry: unknown) => entry): WebSource[] {
  return (Array.isArray(list) ? list : []).flatMap((entry) => {
    const { url, uri, title } = objectOf(open(entry));
    const address = stringOf(url ?? uri);
    return address ? [{ url: address, title: stringOf(title) }] : [];
  });
}
