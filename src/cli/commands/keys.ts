import { type Options, printResult, withStore } from "../command.ts";
import { table } from "../output/table.ts";

type CreateKeyOptions = Options & {
  readonly models?: string[];
  readonly budget?: number;
  readonly period?: string;
  readonly rpm?: number;
};

export const createKey = (name: string, options: CreateKeyOptions) =>
  withStore(options, async ({ keys }) => {
    const { budget: budget_usd, period: budget_period, rpm } = options;
    const models = options.models?.flatMap((list) => list.split(/,(?![^{]*})/));
    const made = await keys.create({ name, models, budget_usd, budget_period, rpm });
    printResult(options, made, made.key);
    if (!options.json)
      console.error(`That is ${made.id}. It is shown only this once, and every request now needs a key.`);
  });

export const listKeys = (options: Options) =>
  withStore(options, async ({ keys }) => {
    const data = await keys.list();
    const rows = data.map(({ id, name, models, budget_usd, budget_period, spent_usd, rpm, revoked_at }) => [
      id,
      name,
      models?.join(", ") ?? "all",
      spent_usd === null ? null : `$${spent_usd.toFixed(2)} of $${budget_usd} ${budget_period}`,
      rpm,
      revoked_at ? "revoked" : "live",
    ]);
    printResult(
      options,
      { data },
      rows.length
        ? table(["Id", "Name", "Models", "Budget", "Rate", "Status"], rows)
        : "No keys yet, so the gateway is open to this machine alone.",
    );
  });

export const revokeKey = (id: string, options: Options) =>
  withStore(options, async ({ keys }) => printResult(options, await keys.revoke(id), `${id} is revoked.`));
