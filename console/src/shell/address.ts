// Pages live in the fragment, so the gateway serves one file and its own paths stay free.
import { useSyncExternalStore } from "react";
import { type Query, withQuery } from "../api/request.ts";

function subscribe(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useAddress() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [, section = "", id = "", search] = /^#\/(\w*)(?:\/(\w+))?[^?]*(?:\?(.*))?/.exec(hash) ?? [];
  const query: Record<string, string | undefined> = Object.fromEntries(new URLSearchParams(search));
  /** This page with other parameters. It starts at a list's first page, unless `changed` names another. */
  const hrefWith = (changed: Query) =>
    withQuery(`#/${section}`, { ...query, before: undefined, offset: undefined, ...changed });
  /** Another page of the ledger, with the filters that they all share. */
  const hrefTo = (other: string, more?: Query) =>
    withQuery(`#/${other}`, { route: query.route, key: query.key, ...more });
  return { section, id, query, hrefWith, hrefTo };
}

export const go = (href: string): void => location.assign(href);
