/** What a client asks of a provider's own web search. */
export type WebSearchOptions = {
  readonly maxUses?: number;
  readonly allowedDomains?: readonly string[];
  readonly blockedDomains?: readonly string[];
};

export type WebSource = { readonly url: string; readonly title?: string };

/** A search that a provider ran. Not all of them tell the query, or the sources. */
export type WebSearch = { readonly query: string; readonly sources: readonly WebSource[] };
