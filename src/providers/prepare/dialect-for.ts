import type { ModelRequest } from "../../core/request.ts";
import type { UpstreamDialect } from "../../dialects/dialect.ts";
import { upstreamDialects } from "../../dialects/index.ts";
import type { Target } from "../provider.ts";

/** The dialect that a model is asked in. A provider's second one spares a client that speaks it any translation. */
export function dialectFor({ provider, model, profile }: Target, request: ModelRequest): UpstreamDialect {
  if (provider.otherModels?.names.test(model)) return upstreamDialects[provider.otherModels.dialect];
  const second = provider.alsoSpeaks && upstreamDialects[provider.alsoSpeaks];
  const fits = second && second.name === request.wire?.dialect && second.serves?.(request, profile) !== false;
  return fits ? second : upstreamDialects[provider.dialect];
}
