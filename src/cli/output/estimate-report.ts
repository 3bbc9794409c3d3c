import type { EstimateResult } from "../../evaluate/estimate/estimate.ts";
import { ADVICE_TOKENS } from "../../evaluate/estimate/replay.ts";
import { counted, dollars, percent } from "../../evaluate/report/wording.ts";
import { hanging } from "./layout.ts";
import { table } from "./table.ts";
import { printable } from "./terminal.ts";

const MOST_FILES_NAMED = 5;

const METHOD = `This prices the same work at other rates, and knows nothing about quality. A cheaper model may take more turns, or \
fail. The advisor is taken to approve each time, in ${ADVICE_TOKENS} tokens, and the executor never to ask for it. Prices are \
the API's: a subscription bills otherwise. Nothing left this machine.`;

const figure = (count: number) => count.toLocaleString("en-US");
const cost = (usd: number | null) => (usd === null ? undefined : dollars(usd));

/** `places` are where the logs were looked for. */
export function estimateReport(result: EstimateResult, places: readonly string[], since: number | undefined): string {
  const period = since === undefined ? "" : ` since ${new Date(since).toISOString().slice(0, 10)}`;
  const notes = (all: Iterable<string>) => Array.from(all, (note) => hanging("- ", note)).join("\n");
  if (!result.turns)
    return [printable(`Found no calls to a model${period} in:\n  ${places.join("\n  ")}`), notes(notesOnLogs(result))]
      .join("\n")
      .trim();
  const work = `${counted(result.sessions, "session")} with ${figure(result.turns)} model call${result.turns === 1 ? "" : "s"}${period}`;
  return [
    `${work}: ${result.cost_complete ? "" : "at least "}${dollars(result.cost_usd)} at API prices.\n${modelTable(result)}`,
    `The same work on each route:\n${routeTable(result)}`,
    notes([...notesOnPrices(result), ...notesOnLogs(result)]),
    hanging("", METHOD),
    "To find out about quality, try a route on your own tasks: conferee eval --help",
  ]
    .filter(Boolean)
    .join("\n\n");
}

const modelTable = ({ models }: EstimateResult) =>
  table(
    ["Model", "Calls", "Input", "Cache\nwrite", "Cache\nread", "Output", "Cost"],
    models.map(({ model, advisor, turns, tokens, cost_usd }) => [
      advisor ? `${model} (advisor)` : model,
      ...[turns, tokens.input, tokens.cache_write, tokens.cache_read, tokens.output].map(figure),
      cost(cost_usd),
    ]),
  );

/** A route that is named for its provider, as the starter routes are, needn't widen the table by repeating it. */
const nameBeside = (route: string, model: string) =>
  model.startsWith(`${route}/`) ? model.slice(route.length + 1) : model;

/** Where some of the logged work has no price, the saving is at least this. */
function saving(routeCost: number | null, { cost_usd: spent, models }: EstimateResult): string | undefined {
  if (routeCost === null || !spent) return undefined;
  const share = percent(1 - routeCost / spent);
  if (models.every(({ cost_usd }) => cost_usd !== null)) return share;
  return routeCost < spent ? `${share}+` : undefined;
}

const routeTable = (result: EstimateResult) =>
  table(
    ["Route", "Executor,\nadvisor", "Consults", "Advice", "Total", "Saving"],
    result.routes.map(({ route, executor, advisor, consultations, advisor_cost_usd, cost_usd }) => [
      route,
      [executor, advisor ?? []]
        .flat()
        .map((model) => nameBeside(route, model))
        .join(",\n"),
      figure(consultations),
      cost(advisor_cost_usd),
      cost(cost_usd),
      saving(cost_usd, result),
    ]),
  );

function* notesOnPrices({ models, routes, cost_complete }: EstimateResult): Generator<string> {
  const unpriced = [...new Set(models.filter(({ cost_usd }) => cost_usd === null).map(({ model }) => model))];
  if (unpriced.length)
    yield `The price of ${unpriced.join(", ")} is unknown, so any saving shown is a lower bound. Set it under models in the config.`;
  else if (!cost_complete) yield "Some calls were served at another speed, and are priced at the standard rate.";
  for (const { route, cost_usd, refused_consultations: refused, oversized_turns: oversized } of routes) {
    if (cost_usd === null)
      yield `${route}: the price of one of its models is unknown. Set it under models in the config.`;
    if (refused) yield `${route}: its budget would have refused ${counted(refused, "more consultation")}.`;
    if (oversized)
      yield `${route}: ${counted(oversized, "call")} wouldn't fit its context, so the agent would compact sooner.`;
  }
}

function* notesOnLogs({ skipped_lines, unreadable }: EstimateResult): Generator<string> {
  if (skipped_lines) yield `Skipped ${counted(skipped_lines, "cut or unknown line")}.`;
  for (const { path, reason } of unreadable.slice(0, MOST_FILES_NAMED)) yield `Can't read ${path}: ${reason}.`;
  if (unreadable.length > MOST_FILES_NAMED)
    yield `Can't read ${unreadable.length - MOST_FILES_NAMED} more; --json lists them.`;
}
