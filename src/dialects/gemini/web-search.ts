import { type JsonObject, objectOf } from "../../core/json.ts";
import type { UpstreamWebSearch } from "../dialect.ts";
import { readSources } from "../web-search.ts";

export const queriesIn = ({ webSearchQueries }: JsonObject): unknown[] =>
  Array.isArray(webSearchQueries) ? webSearchQueries : [];

export const webSearch: UpstreamWebSearch = {
  takes: ({ allowedDomains, blockedDomains }) => !allowedDomains && !blockedDomains,
  reader: () => (event) => {
    if (event.type !== "close") return undefined;
    const grounding = objectOf(event.part.wire?.json.groundingMetadata);
    const sources = readSources(grounding.groundingChunks, (chunk) => objectOf(chunk).web);
    const queries = queriesIn(grounding);
    return sources.length || queries.length ? { query: queries.join("; "), sources } : undefined;
  },
};
