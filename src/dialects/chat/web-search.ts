// Chat has no search tool of its own. This is OpenRouter's, which works with any of its models.
import type { ReplyEvent } from "../../core/events.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import type { WebSearchOptions } from "../../core/web-search.ts";
import type { UpstreamWebSearch } from "../dialect.ts";
import { readSources } from "../web-search.ts";

export const writeSearchTool = ({ maxUses, allowedDomains, blockedDomains }: WebSearchOptions): JsonObject => ({
  type: "openrouter:web_search",
  parameters: { max_uses: maxUses, allowed_domains: allowedDomains, excluded_domains: blockedDomains },
});

/** The message of a whole reply, or a piece of a streamed one. */
function messageIn(event: ReplyEvent): unknown {
  if (event.type === "raw") return event.wire.json.delta;
  return event.type === "start" ? event.wire?.container?.message : undefined;
}

export const webSearch: UpstreamWebSearch = {
  takes: () => true,
  reader: () => (event) => {
    const sources = readSources(objectOf(messageIn(event)).annotations, (each) => objectOf(each).url_citation);
    return sources.length ? { query: "", sources } : undefined;
  },
};
