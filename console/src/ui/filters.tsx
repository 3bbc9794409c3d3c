// A list's filters live in the address. Each control shows its own, and stands out while that is in force.
import type { ReactNode } from "react";
import { useAdmin } from "../api/hooks.ts";
import type { Key, List, Summary } from "../api/types.ts";
import { go, useAddress } from "../shell/address.ts";
import { Select } from "./form.tsx";

/** An empty value is a filter too, for the turns that had no route or no key. */
const ANY = "*";

type ChoiceProps = { name: string; label: string; any: string; options: Record<string, string> };

export function ChoiceFilter({ name, label, any, options }: ChoiceProps) {
  const { query, hrefWith } = useAddress();
  const value = query[name] ?? ANY;
  const offered = new Map([[ANY, any], ...Object.entries(options)]);
  if (!offered.has(value)) offered.set(value, value || `No ${name}`);
  return (
    <Select
      label={label}
      className={value === ANY ? undefined : "in-force"}
      value={value}
      options={[...offered]}
      onChange={(chosen) => go(hrefWith({ [name]: chosen === ANY ? undefined : chosen }))}
    />
  );
}

/** Offers the routes that the ledger knows, which include those since removed from the config. */
export function RouteFilter() {
  const used = useAdmin<Summary>("usage?by=route").data?.data ?? [];
  const options = Object.fromEntries(used.map(({ group }) => [group, group || "No route"]));
  return <ChoiceFilter name="route" label="Route" any="All routes" options={options} />;
}

/** Nothing, on a gateway without keys. */
export function KeyFilter() {
  const keys = useAdmin<List<Key>>("keys").data?.data ?? [];
  if (useAddress().query.key === undefined && !keys.length) return null;
  const options = { ...Object.fromEntries(keys.map(({ id, label }) => [id, label])), "": "No key" };
  return <ChoiceFilter name="key" label="Key" any="All keys" options={options} />;
}

export function DayFilter({ name, label }: { name: string; label: string }) {
  const { query, hrefWith } = useAddress();
  const day = query[name] ?? "";
  // React would reset a day that is half typed, so the input is only told of changes from elsewhere.
  function show(input: HTMLInputElement | null) {
    if (input && input !== document.activeElement) input.value = day;
  }
  return (
    <label className="row tight muted">
      {label}
      <input
        type="date"
        max="9999-12-31"
        className={day ? "in-force" : undefined}
        ref={show}
        // A year is 0002 after its first digit.
        onChange={({ target: { value } }) => value.startsWith("0") || go(hrefWith({ [name]: value || undefined }))}
      />
    </label>
  );
}

/** For filters that only links set. */
export function FilterChips({ names }: { names: readonly string[] }) {
  const { query, hrefWith } = useAddress();
  return names
    .filter((name) => query[name] !== undefined)
    .map((name) => (
      <a key={name} className="button in-force" href={hrefWith({ [name]: undefined })} title="Remove this filter">
        {name} <span className="id">{query[name]}</span> ×
      </a>
    ));
}

const NOT_FILTERS = ["before", "offset", "sort"];

export const isFiltered = (query: object): boolean => Object.keys(query).some((name) => !NOT_FILTERS.includes(name));

export function FilterBar({ children }: { children: ReactNode }) {
  const { section, query } = useAddress();
  return (
    <search className="row filters" aria-label="Filters">
      {children}
      {isFiltered(query) && <a href={`#/${section}`}>Clear the filters</a>}
    </search>
  );
}
