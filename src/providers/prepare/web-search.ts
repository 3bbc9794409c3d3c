import { eventsOf, type ReplyEvent } from "../../core/events.ts";
import { isFunction, isWebSearch, type ModelRequest } from "../../core/request.ts";
import type { Usage } from "../../core/usage.ts";
import type { WebSearch } from "../../core/web-search.ts";
import type { ClientDialect, UpstreamWebSearch } from "../../dialects/dialect.ts";
import type { Target } from "../provider.ts";
import { dialectFor } from "./dialect-for.ts";

/** Whether the request has a web search tool that this model will get, with any filter on domains. */
export function canSearch(request: ModelRequest, target: Target): boolean {
  const { web_search, combines_tools } = target.profile;
  const tool = request.tools.find(isWebSearch);
  if (!tool || web_search === false) return false;
  const dialect = dialectFor(target, request);
  if (dialect.name === request.wire?.dialect) return true;
  const isBarred = combines_tools === false && request.tools.some(isFunction);
  return web_search === true && !isBarred && dialect.webSearch?.takes(tool.search) === true;
}

/** Shows a client the searches in one reply of a provider that speaks another dialect. */
export class SearchView {
  readonly #read: ReturnType<UpstreamWebSearch["reader"]>;
  readonly #show: ClientDialect["showSearch"];
  /** Searches that were reported while a part was open. */
  #waiting: WebSearch[] = [];
  #isBetweenParts = true;
  #count = 0;

  constructor(upstream: UpstreamWebSearch, client: ClientDialect | undefined) {
    this.#read = upstream.reader();
    this.#show = client?.showSearch;
  }

  /** Takes the reply's events, in order. */
  toClient(events: readonly ReplyEvent[]): ReplyEvent[] {
    return events.flatMap((event) => {
      const search = this.#read(event);
      if (search) this.#waiting.push(search);
      if (event.type === "open" || event.type === "close") this.#isBetweenParts = event.type === "close";
      return this.#isBetweenParts ? [event, ...this.#release()] : [event];
    });
  }

  /** The usage with a count of the searches, which have a price, unless the provider gave one. */
  counted(usage: Usage): Usage {
    return this.#count ? { ...usage, serverTools: { web_search_requests: this.#count, ...usage.serverTools } } : usage;
  }

  #release(): ReplyEvent[] {
    const searches = this.#waiting.splice(0);
    const [first] = searches;
    if (!first) return [];
    this.#count += 1;
    // A provider may report one search's sources a few at a time.
    const whole = { query: first.query, sources: searches.flatMap(({ sources }) => sources) };
    return this.#show?.(whole).flatMap(eventsOf) ?? [];
  }
}
