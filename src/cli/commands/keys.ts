import { namesUnder } from "../../config/file.ts";
import { Fault } from "../../core/fault.ts";
import type { Key, Keys } from "../../keys/keys.ts";
import { type KeySettings, modelListWarnings } from "../../keys/settings.ts";
import { PRESETS } from "../../models/presets.ts";
import { type Options, printResult, withStore } from "../command.ts";
import { configFile } from "../config-option.ts";
import { table } from "../output/table.ts";
import { printable } from "../output/terminal.ts";

/** `false` comes from a `--no-…` flag, which lifts the limit. */
type KeyOptions = Options & {
  readonly name?: string;
  readonly models?: string[] | false;
  readonly budget?: number | false;
  readonly period?: string;
  readonly rpm?: number | false;
  readonly approver?: true;
};

/** Only the settings that were given. */
function settingsIn({ name, models, budget, period, rpm, approver }: KeyOptions) {
  const settings = Object.entries({ name, models, budget_usd: budget, budget_period: period, rpm, approver });
  return Object.fromEntries(
    settings
      .filter(([, value]) => value !== undefined)
      .map(([field, value]) => [field, value === false ? null : value]),
  );
}

/** This shell may lack the gateway's variables, so every built-in provider counts as on. */
function warnOfTypos(settings: KeySettings, options: Options): void {
  const file = configFile(options);
  const named = (section: string) => (file ? namesUnder(file, section) : []);
  const providers = [...new Set([...named("providers"), ...Object.keys(PRESETS), "demo"])];
  for (const warning of modelListWarnings(settings, { routes: named("routes"), providers }))
    console.error(`Warning: ${printable(warning)}`);
}

export const createKey = (name: string, options: KeyOptions) =>
  withStore(options, async ({ keys }) => {
    const made = await keys.create(settingsIn({ ...options, name }));
    printResult(options, made, made.key);
    warnOfTypos(made, options);
    if (!options.json)
      console.error(`That is ${made.id}. It is shown only this once, and every request now needs a key.`);
  });

const idOf = async (keys: Keys, nameOrId: string) => (await keys.names()).idOf(nameOrId);

export const editKey = (nameOrId: string, options: KeyOptions) =>
  withStore(options, async ({ keys }) => {
    const changes = settingsIn(options);
    if (!Object.keys(changes).length)
      throw new Fault("invalid_request", "Say what to change, such as --budget 50. Add --help to see the options.");
    const key = await keys.update(await idOf(keys, nameOrId), changes);
    printResult(options, key, keyTable([key]));
    if (options.models) warnOfTypos(key, options);
  });

/** A few calls to a cheap model cost less than a cent, which must not show as nothing. */
const dollars = (usd: number) => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;

const keyTable = (keys: readonly Key[]) =>
  table(
    ["Id", "Name", "Models", "Spent", "Reserved", "Budget", "Rate", "Status"],
    keys.map(({ id, label, models, budget_usd, budget_period, spent_usd, reserved_usd, rpm, approver, revoked_at }) => [
      id,
      label,
      approver ? "none (approver)" : (models?.join(", ") ?? "all"),
      dollars(spent_usd),
      reserved_usd ? dollars(reserved_usd) : null,
      budget_usd == null ? null : `$${budget_usd} ${budget_period}`,
      rpm,
      revoked_at ? "revoked" : "live",
    ]),
  );

export const listKeys = (options: Options) =>
  withStore(options, async ({ keys }) => {
    const data = await keys.list();
    const none = "No keys yet, so the gateway is open to this machine alone.";
    printResult(options, { data }, data.length ? keyTable(data) : none);
  });

export const revokeKey = (nameOrId: string, options: Options) =>
  withStore(options, async ({ keys }) => {
    const revoked = await keys.revoke(await idOf(keys, nameOrId));
    printResult(options, revoked, `${revoked.id} is revoked.`);
  });
