import { setTimeout as sleep } from "node:timers/promises";
import { Fault } from "../core/fault.ts";
import { digest } from "../core/ids.ts";
import { type Caller, type KeyBudget, periodNow } from "../keys/caller.ts";
import { budgetSpend } from "../keys/spend.ts";
import { toUsd } from "../models/prices.ts";
import type { WebhookConfig } from "../webhooks/config.ts";
import type { OutgoingEvent } from "../webhooks/send.ts";
import type { Engine } from "./engine.ts";

/** A turn waits this long for its warning to arrive, so that the warning comes before the next request's 402. */
const HEAD_START_MS = 1000;
/** A warning that was not accepted is sent again with the key's first request after this long. */
const RETRY_MS = 60_000;

/** Tells a webhook when a key nears its budget, and when it has spent it: once each for a period and an amount. */
export class BudgetWarnings {
  readonly #engine: Engine;
  readonly #sending = new Set<Promise<void>>();
  /** By key, the last warning that this process has seen to. */
  readonly #handled = new Map<string, { readonly id: string; readonly until: number }>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Sends the warning that a key's spend calls for, unless some replica has. It never rejects. */
  async check({ owner, budget }: Caller): Promise<void> {
    const { webhook } = this.#engine.config.keys;
    if (!webhook || !budget) return;
    const sending = this.#warn(webhook, owner, budget).catch((error) => this.#engine.report(error));
    this.#sending.add(sending);
    const waiting = new AbortController();
    void sending.then(() => {
      this.#sending.delete(sending);
      waiting.abort();
    });
    await sleep(HEAD_START_MS, undefined, { signal: waiting.signal }).catch(() => {});
  }

  /** Resolves when the warnings on their way have been delivered, or given up. */
  async settled(): Promise<void> {
    await Promise.all(this.#sending);
  }

  async #warn(webhook: WebhookConfig, owner: string, budget: KeyBudget): Promise<void> {
    const { store, config, keys, network, options } = this.#engine;
    const { spent } = (await store.use((db) => budgetSpend(db, owner)))(owner, budget.period);
    if (spent < budget.nanos * config.keys.warn_at) return;
    const type = spent < budget.nanos ? "key.budget_warning" : "key.budget_spent";
    const id = `budget_${digest([owner, periodNow(budget.period), budget.nanos, type].join())}`;
    const handled = this.#handled.get(owner);
    if (handled?.id === id && Date.now() < handled.until) return;
    this.#handled.set(owner, { id, until: Date.now() + RETRY_MS });

    const name = (await keys.names()).labelOf(owner);
    if (!(await this.#claim(id))) return;
    const { sendWebhook } = await import("../webhooks/send.ts");
    const event = { id, type, ...describe({ id: owner, name }, budget, spent) } satisfies OutgoingEvent;
    if (await sendWebhook(webhook, await network.dispatcher(), event, new AbortController().signal)) return;
    await store.use((db) => db.deleteFrom("budget_warnings").where("id", "=", id).execute());
    options.onError?.(new Fault("upstream_unreachable", `The webhook did not accept ${type} for ${owner}.`));
  }

  async #claim(id: string): Promise<boolean> {
    const claimed = await this.#engine.store.use((db) =>
      db
        .insertInto("budget_warnings")
        .values({ id, at: Date.now() })
        .onConflict((conflict) => conflict.doNothing())
        .returning("id")
        .execute(),
    );
    return claimed.length > 0;
  }
}

function describe(key: { id: string; name?: string }, { nanos, period }: KeyBudget, spent: number) {
  const budget = `its ${period} budget of $${toUsd(nanos)}`;
  const state =
    spent < nanos
      ? `has spent ${Math.floor((100 * spent) / nanos)}% of ${budget}`
      : `has spent ${budget}, and its requests are now refused`;
  return {
    text: `The key ${key.name} ${state}. To raise it: conferee keys edit ${key.id} --budget USD`,
    data: { key: key.id, key_name: key.name, spent_usd: toUsd(spent), budget_usd: toUsd(nanos), budget_period: period },
  };
}
