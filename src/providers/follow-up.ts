import type { Ending } from "../core/events.ts";
import type { ModelRequest } from "../core/request.ts";
import { upstreamDialects } from "../dialects/index.ts";

/** The request for a turn's next round, with whatever the provider that wrote this ending needs to carry on. */
export const followUp = (request: ModelRequest, ending: Ending): ModelRequest =>
  (ending.wire && upstreamDialects[ending.wire.dialect].followUp?.(request, ending)) ?? request;
