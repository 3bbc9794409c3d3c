import { type JsonObject, objectOf, stringOf } from "../../core/json.ts";
import type { Part } from "../../core/transcript.ts";
import type { WebSearch, WebSearchOptions } from "../../core/web-search.ts";
import type { UpstreamWebSearch } from "../dialect.ts";
import { readDomains, readSources } from "../web-search.ts";
import { wired } from "./spelling.ts";

const ITEM = "web_search_call";

/** A search's item lists its sources only if the request includes this. */
export const SEARCH_SOURCES = `${ITEM}.action.sources`;

export const readSearchOptions = ({ type, filters }: JsonObject): WebSearchOptions | undefined =>
  /^web_search(_|$)/.test(String(type))
    ? { allowedDomains: readDomains(objectOf(filters).allowed_domains) }
    : undefined;

export const writeSearchTool = ({ allowedDomains }: WebSearchOptions): JsonObject => ({
  type: "web_search",
  filters: allowedDomains && { allowed_domains: allowedDomains },
});

export const webSearch: UpstreamWebSearch = {
  takes: ({ blockedDomains }) => !blockedDomains,
  reader: () => (event) => {
    const item = (event.type === "close" && event.part.wire?.json) || {};
    // The other actions open or read a page that a search found.
    const { type = "search", query, sources } = objectOf(item.action);
    if (item.type !== ITEM || type !== "search") return undefined;
    return { query: stringOf(query) ?? "", sources: readSources(sources) };
  },
};

export function showSearch({ query, sources }: WebSearch): Part[] {
  const action = { type: "search", query, sources: sources.map(({ url }) => ({ type: "url", url })) };
  return [{ kind: "opaque", label: ITEM, text: "", wire: wired({ type: ITEM, status: "completed", action }) }];
}
