import { useAdmin } from "../api/hooks.ts";
import type { Summary } from "../api/types.ts";
import { go, useAddress } from "../shell/address.ts";
import { Select } from "./form.tsx";

/** Offers the routes that the ledger knows, which include those since removed from the config. */
export function RouteFilter() {
  const { query, hrefWith } = useAddress();
  const used = useAdmin<Summary>("usage?by=route").data?.data.map(({ group }) => group) ?? [];
  const names = [...new Set([...used, query.route ?? ""])].filter(Boolean);
  return (
    <Select
      label="Route"
      value={query.route}
      options={[["", "All routes"], ...names.map((name) => [name, name] as const)]}
      onChange={(route) => go(hrefWith({ route, before: undefined }))}
    />
  );
}
