import { extend } from "../../core/extend.ts";
import type { Profile } from "../../core/profile.ts";
import type { ModelRequest } from "../../core/request.ts";
import { MINIMUM_BUDGET, takesBudget, thinks } from "../../core/thinking.ts";
import { wireIn } from "../../core/wire.ts";
import { withDescribedFormat } from "../described-format.ts";
import type { FitOptions } from "../dialect.ts";
import { samplingFilter } from "../sampling.ts";
import { hasEdits, withoutEdits } from "./context-edits.ts";
import { outputSchema } from "./output-schema.ts";
import { versionOf } from "./write-request.ts";

/** From this version on, no model takes sampling parameters. */
const NO_SAMPLING_VERSION = "2026-10-21";

export const thinksOnBudget = ({ thinking }: ModelRequest, profile: Profile): boolean =>
  thinking !== undefined && thinks(thinking, profile) && takesBudget(thinking, profile);

export const fitSettings = (request: ModelRequest, options: FitOptions): ModelRequest =>
  fitFormat(fitSampling(fitThinking(request, options), options), options);

const CLEAR_THINKING = "clear_thinking";

function fitThinking(request: ModelRequest, { profile, translated, drop }: FitOptions): ModelRequest {
  const { maxTokens = Infinity } = request;
  const hasNoRoom = maxTokens <= MINIMUM_BUDGET && thinksOnBudget(request, profile);
  if (translated && hasNoRoom) {
    drop("reasoning effort");
    return { ...request, thinking: undefined };
  }
  // Anthropic rejects an edit that clears thinking in a request that has none.
  const wire = wireIn("messages", request);
  const isOff = hasNoRoom || !thinks(request.thinking, profile);
  if (!isOff || !wire?.json.thinking || !hasEdits(wire.json, CLEAR_THINKING)) return request;
  drop(CLEAR_THINKING);
  return { ...request, wire: { ...wire, json: withoutEdits(wire.json, CLEAR_THINKING) } };
}

function fitFormat(request: ModelRequest, options: FitOptions): ModelRequest {
  const { format } = request;
  if (!format?.schema || !options.translated) return request;
  const { schema, loosened } = outputSchema(format.schema);
  if (!schema) return withDescribedFormat(request, options);
  if (loosened) options.drop("schema constraints");
  return { ...request, format: { ...format, schema } };
}

function fitSampling(request: ModelRequest, { profile, translated, drop }: FitOptions): ModelRequest {
  // A model that we know nothing of is taken to be like Claude, which can't sample while it thinks.
  const thinkingBarsSampling = translated && profile.sampling === undefined && thinks(request.thinking, profile);
  const samples = !thinkingBarsSampling && versionOf(request) < NO_SAMPLING_VERSION;
  const kept = samplingFilter(samples, drop);
  const temperature = kept("temperature", request.temperature);
  return extend(request, {
    // The other dialects go up to 2, and allow `top_p` beside it.
    temperature: translated && temperature ? Math.min(temperature, 1) : temperature,
    topP: kept("top_p", request.topP, !translated || temperature === undefined),
    topK: kept("top_k", request.topK),
  });
}
