// Pages live in the fragment, so the gateway serves one file and its own paths stay free.
import { useSyncExternalStore } from "react";
import { withQuery } from "../api/request.ts";

function subscribe(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useAddress() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [, section = "", id = "", search] = /^#\/(\w*)(?:\/(\w+))?[^?]*(?:\?(.*))?/.exec(hash) ?? [];
  const query: Record<string, string | undefined> = Object.fromEntries(new URLSearchParams(search));
  const hrefWith = (changed: typeof query) => withQuery(`#/${section}`, { ...query, ...changed });
  return { section, id, query, hrefWith };
}

export const go = (href: string): void => location.assign(href);
