import type { Ending } from "./events.ts";
import type { JsonObject } from "./json.ts";
import type { ModelRequest } from "./request.ts";

/** A model's finding on whether one call is dangerous. `wire` is a provider's own, which is passed on as it is. */
export type CallVerdict = { readonly flagged: boolean; readonly explanation?: string; readonly wire?: JsonObject };

/** How a client asks for each call to be checked for danger, and is told the verdicts. They are keyed by call id. */
export type Safeguards = {
  /** What the client says that a check should know. Undefined if it asks for no check. */
  askedIn(request: ModelRequest): JsonObject | undefined;
  /** Undefined if the provider checked nothing. */
  read(ending: Ending): ReadonlyMap<string, CallVerdict> | undefined;
  write<Reply extends Ending>(reply: Reply, verdicts: ReadonlyMap<string, CallVerdict>): Reply;
};
