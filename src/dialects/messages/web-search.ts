import { newId } from "../../core/ids.ts";
import { type JsonObject, objectOf, stringOf } from "../../core/json.ts";
import type { Part } from "../../core/transcript.ts";
import type { WebSearch, WebSearchOptions } from "../../core/web-search.ts";
import type { UpstreamWebSearch } from "../dialect.ts";
import { countOf } from "../usage.ts";
import { readDomains, readSources } from "../web-search.ts";

const NAME = "web_search";
/** Marks the blocks that show a client another provider's search. Anthropic would reject them, so they never go up. */
const SHOWN_ONLY = "srvtoolu_conferee";

export const showsForeignSearch = ({ id, tool_use_id }: JsonObject): boolean =>
  stringOf(id ?? tool_use_id)?.startsWith(SHOWN_ONLY) === true;

export const readSearchOptions = (tool: JsonObject): WebSearchOptions | undefined =>
  /^web_search_\d/.test(String(tool.type))
    ? {
        maxUses: countOf(tool.max_uses),
        allowedDomains: readDomains(tool.allowed_domains),
        blockedDomains: readDomains(tool.blocked_domains),
      }
    : undefined;

export const writeSearchTool = ({ maxUses, allowedDomains, blockedDomains }: WebSearchOptions): JsonObject => ({
  type: "web_search_20250305",
  name: NAME,
  max_uses: maxUses,
  allowed_domains: allowedDomains,
  blocked_domains: blockedDomains,
});

export const webSearch: UpstreamWebSearch = {
  takes: () => true,
  reader() {
    const queries = new Map<unknown, string | undefined>();
    return (event) => {
      const block = (event.type === "close" && event.part.wire?.json) || {};
      if (block.type === "server_tool_use") queries.set(block.id, stringOf(objectOf(block.input).query));
      if (block.type !== "web_search_tool_result") return undefined;
      return { query: queries.get(block.tool_use_id) ?? "", sources: readSources(block.content) };
    };
  },
};

export function showSearch({ query, sources }: WebSearch): Part[] {
  const id = newId(SHOWN_ONLY);
  const content = sources.map(({ url, title = url }) => ({
    type: "web_search_result",
    url,
    title,
    encrypted_content: "",
  }));
  return [
    { type: "server_tool_use", id, name: NAME, input: { query } },
    { type: "web_search_tool_result", tool_use_id: id, content },
  ].map((json) => ({ kind: "opaque", label: json.type, text: "", wire: { dialect: "messages", json } }));
}
