import type { Headers } from "../core/request.ts";
import type { DialectName, Wired } from "../core/wire.ts";
import { chatClient, chatUpstream } from "./chat/index.ts";
import type { ClientDialect, UpstreamDialect } from "./dialect.ts";
import { geminiUpstream } from "./gemini/index.ts";
import { messagesClient, messagesUpstream } from "./messages/index.ts";
import { responsesClient, responsesUpstream } from "./responses/index.ts";

export const clientDialects: readonly ClientDialect[] = [messagesClient, chatClient, responsesClient];

/** A new format for providers is a folder, a name in `DIALECTS` and a row here. */
export const upstreamDialects: Readonly<Record<DialectName, UpstreamDialect>> = {
  messages: messagesUpstream,
  chat: chatUpstream,
  responses: responsesUpstream,
  gemini: geminiUpstream,
};

/** The dialect of the client that sent this request, message or part. Undefined for one of our own making. */
export const clientOf = (value: Wired | undefined): ClientDialect | undefined =>
  clientDialects.find(({ name }) => name === value?.wire?.dialect);

/** The dialect whose error shape a caller expects. */
export const dialectOf = (path: string, headers: Headers): ClientDialect =>
  clientDialects.find((dialect) => path.includes(dialect.path)) ??
  (headers["anthropic-version"] ? messagesClient : chatClient);
