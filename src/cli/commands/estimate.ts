import { existsSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { parse } from "yaml";
import { findLogs, usualLogFolders } from "../../clients/logs/find-logs.ts";
import { type Config, parseConfig, schemaAt } from "../../config/config.ts";
import { resolveRoutes } from "../../config/routes.ts";
import { starterConfig } from "../../config/starter.ts";
import type { Skip } from "../../config/values.ts";
import { Fault } from "../../core/fault.ts";
import { estimate } from "../../evaluate/estimate/estimate.ts";
import { AGENTS_PROVIDERS } from "../../evaluate/estimate/logged-prices.ts";
import { STARTING_PAIRS } from "../../models/pairs.ts";
import { chooseRoute } from "../choose-route.ts";
import { type Options, printResult } from "../command.ts";
import { catalogWithoutKeys } from "../gateway/routes-without-keys.ts";
import { fromConfig } from "../open-engine.ts";
import { estimateReport } from "../output/estimate-report.ts";
import { clearProgress, showBar } from "../output/progress-bar.ts";

export type EstimateCommandOptions = Options & { readonly route?: string; readonly since?: number };

/** All that bears on a price. The rest isn't read, so that none of its variables need be set. */
const READ =
  /^(default_provider|(models|advisor)( .*)?|routes(?!.* mcp_servers$)( .*)?|providers( \S+( preset| profile.*)?)?)$/;
const skip: Skip = (path) => schemaAt(path) !== undefined && !READ.test(path.join(" "));

/** They sell the same models as Anthropic. */
const RESELLERS = ["openrouter", "vertex", "bedrock"];

/** The route that `init` writes for each provider, under that provider's name. */
const starterRoutes = (): Config["routes"] =>
  Object.fromEntries(
    Object.keys(STARTING_PAIRS)
      .filter((provider) => !RESELLERS.includes(provider))
      .flatMap((provider) =>
        Object.values(parseConfig(parse(starterConfig([provider], "").text)).routes).map((route) => [provider, route]),
      ),
  );

function pricing(given: Config, name: string | undefined) {
  const config = Object.keys(given.routes).length ? given : { ...given, routes: starterRoutes() };
  const catalog = catalogWithoutKeys({ ...config, providers: { ...AGENTS_PROVIDERS, ...config.providers } });
  const routes = resolveRoutes(config, catalog);
  const chosen = name === undefined ? [...routes.values()].filter(({ arms }) => !arms) : [chooseRoute(routes, name)];
  const compared = chosen.flatMap((route) => route.arms?.map((arm) => ({ ...arm.route, name: arm.name })) ?? route);
  return { catalog, routes, compared, feeUsd: config.advisor.fee_usd };
}

/** Prices the work in agents' logs. It opens no store, and sends nothing. */
export async function estimateCommand(paths: readonly string[], options: EstimateCommandOptions): Promise<void> {
  const prices = await fromConfig(options, (config) => pricing(config, options.route), skip);
  const places = paths.length ? paths : usualLogFolders(process.env);
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined) throw new Fault("not_found", `There is no ${missing}.`);
  const { files, unreadable } = findLogs(places.filter(existsSync));
  if (!files.length && !unreadable.length) {
    const where = places.map((place) => `\n  ${place}`).join("");
    throw new Fault(
      "not_found",
      `Found no logs of Claude Code or Codex in:${where}\nName their .jsonl files, or a folder that holds them.`,
    );
  }

  // Nearly all that is read is soon garbage, which V8 would let grow to several times what is in use.
  setFlagsFromString("--heap-growing-percent=100");
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  let done = 0;
  const onRead = (bytes: number) => {
    done += bytes;
    showBar(done / total, `${Math.round(done / 1e6)}/${Math.round(total / 1e6)} MB`);
  };
  const found = await estimate({ ...prices, files, since: options.since, onRead }).finally(clearProgress);
  const result = { ...found, unreadable: [...unreadable, ...found.unreadable] };
  printResult(options, result, estimateReport(result, places, options.since));
}
