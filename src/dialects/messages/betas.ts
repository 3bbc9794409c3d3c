// A cloud rejects a beta that it doesn't know, and also a field that comes without its beta.
import { type JsonObject, objectOf } from "../../core/json.ts";
import { isWebSearch, type ModelRequest } from "../../core/request.ts";
import { wireIn } from "../../core/wire.ts";
import type { KeepBetasResult } from "../dialect.ts";
import { hasEdits, withoutEdits } from "./context-edits.ts";

type GatedField = {
  readonly field: string;
  readonly beta: string;
  isIn(body: JsonObject): boolean;
  without(body: JsonObject): JsonObject;
};

const withoutThinkingOption = (option: string) => (body: JsonObject) => ({
  ...body,
  thinking: { ...objectOf(body.thinking), [option]: undefined },
});

const SAFEGUARDS_BETA = "dangerous-tool-use-2026-09-03";
const DEFERRAL_BETA = "tool-search-tool-2025-10-19";

/** Vertex searches only under this beta. */
const SEARCH_BETA = "web-search-2025-03-05";

const GATED_FIELDS: readonly GatedField[] = [
  {
    field: "safeguards",
    beta: SAFEGUARDS_BETA,
    isIn: ({ safeguards }) => safeguards != null,
    without: (body) => ({ ...body, safeguards: undefined }),
  },
  {
    field: "thinking.display",
    beta: "thinking-display-updates-2026-08-18",
    isIn: ({ thinking }) => objectOf(thinking).display === "updates",
    without: withoutThinkingOption("display"),
  },
  {
    field: "thinking.block_binding",
    beta: "thinking-binding-controls-2026-08-01",
    isIn: ({ thinking }) => objectOf(thinking).block_binding != null,
    without: withoutThinkingOption("block_binding"),
  },
  {
    field: "context_management",
    beta: "context-management-2025-06-27",
    isIn: (body) => hasEdits(body, "clear_"),
    without: (body) => withoutEdits(body, "clear_"),
  },
];

export const betasIn = (header = ""): string[] => header.match(/[^,\s]+/g) ?? [];

const undated = (beta: string) => beta.replace(/-[\d-]{8,}$/, "");

/** Leaves the `known` betas, which may be given without their dates. A gated field goes with its beta or not at all. */
export function keepBetas(
  request: ModelRequest,
  known: readonly string[],
  drop: (what: string) => void,
): KeepBetasResult {
  const knows = (beta: string) => known.includes(beta) || known.includes(undated(beta));
  const wire = wireIn("messages", request);
  let body = wire?.json ?? {};
  // Bedrock rejects the beta for safeguards on some models when the field is not there.
  const lacksItsField = (beta: string) => undated(beta) === undated(SAFEGUARDS_BETA) && body.safeguards == null;
  const betas: string[] = [];
  for (const beta of betasIn(request.headers?.["anthropic-beta"])) {
    if (knows(beta) && !lacksItsField(beta)) betas.push(beta);
    else drop(beta);
  }

  /** Adds the beta that `field` needs. If the provider doesn't know it, drops the field and gives false. */
  function requireBeta(beta: string, field: string): boolean {
    if (betas.some((sent) => undated(sent) === undated(beta))) return true;
    if (knows(beta)) betas.push(beta);
    else drop(field);
    return knows(beta);
  }

  for (const { field, beta, isIn, without } of GATED_FIELDS) {
    if (isIn(body) && !requireBeta(beta, field)) body = without(body);
  }
  if (request.tools.some(isWebSearch) && knows(SEARCH_BETA)) requireBeta(SEARCH_BETA, "web search");
  const defers = wire && request.tools.some((tool) => tool.kind === "function" && tool.deferred);
  const canDefer = !defers || requireBeta(DEFERRAL_BETA, "defer_loading");
  const headers = { ...request.headers, "anthropic-beta": betas.join(",") };
  return { request: { ...request, headers, wire: wire ? { ...wire, json: body } : request.wire }, canDefer };
}
