import { setTimeout as sleep } from "node:timers/promises";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Engine } from "../../engine/engine.ts";
import type { TurnRecord } from "../../ledger/records.ts";
import type { Service } from "../service.ts";

/** Clients choose model names, so the labels made from them need a bound. */
const MAX_MODELS = 200;
const STORE_WAIT_MS = 1000;
const SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300];

export type Metrics = {
  readonly contentType: string;
  count(turn: TurnRecord): void;
  /** A request that is refused makes no turn, and shows only here. */
  countResponse(status: number): void;
  render(): Promise<string>;
};

const isOnRoute = ({ routes, catalog }: Engine, id: string) =>
  [...routes.values()]
    .flatMap(({ executor, fallbacks, advisors }) => [
      executor,
      ...fallbacks,
      ...advisors.flatMap(({ model, fallbacks }) => [model ?? executor, ...(fallbacks ?? [])]),
    ])
    .some((name) => catalog.find(name)?.id === id);

/** Prometheus metrics, most of them read off turns' records. */
export function createMetrics(service: Service): Metrics {
  const registry = new Registry();
  const named = (name: string, help: string, ...labelNames: string[]) => ({
    name: `conferee_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const turns = new Counter(named("turns_total", "Turns, by how they ended.", "route", "model", "status"));
  const consultations = new Counter(
    named("consultations_total", "Consultations, by trigger and outcome.", "model", "trigger", "outcome"),
  );
  const tokens = new Counter(named("tokens_total", "Billed tokens.", "model", "role", "kind"));
  const cost = new Counter(named("cost_usd_total", "Known cost in US dollars.", "model", "role"));
  const failures = new Counter(named("failed_attempts_total", "Failed tries at a provider.", "model", "code"));
  const misses = new Counter(named("restore_misses_total", "Replies whose hidden rounds were not found."));
  const latency = new Histogram({
    ...named("turn_duration_seconds", "How long turns took.", "route"),
    buckets: SECONDS,
  });
  const waiting = new Histogram({
    ...named("advice_duration_seconds", "How long consultations took.", "trigger"),
    buckets: SECONDS,
  });
  const errors = new Counter(named("error_responses_total", "Responses with an error status.", "status"));
  const inFlight = new Gauge(named("requests_in_flight", "What limits.concurrent_turns bounds."));
  const perKey = (name: string, help: string) => new Gauge(named(name, help, "key", "key_id"));
  const keyFigures = [
    [perKey("key_spent_usd", "A key's spend in its budget's period, or in all."), "spent_usd"],
    [perKey("key_reserved_usd", "What turns in flight have set aside of a key's budget."), "reserved_usd"],
    [perKey("key_budget_usd", "A key's budget, if it has one."), "budget_usd"],
  ] as const;
  const known = new Set<string>();
  const label = (model: string) => (known.has(model) || isOnRoute(service.engine, model) ? model : "other");
  let processMetrics = false;

  function count(turn: TurnRecord) {
    const { route = "" } = turn;
    for (const { model, type, cost_usd, error, ...counts } of turn.iterations) {
      // A model gets a label of its own only once a provider has answered for it.
      if (!error && known.size < MAX_MODELS) known.add(model);
      const role = type === "advisor_message" ? "advisor" : "executor";
      const add = (kind: string, amount: number) => amount && tokens.inc({ model: label(model), role, kind }, amount);
      add("input", counts.input_tokens);
      add("output", counts.output_tokens);
      add("cache_read", counts.cache_read_input_tokens);
      add("cache_write", counts.cache_creation_input_tokens);
      if (cost_usd) cost.inc({ model: label(model), role }, cost_usd);
    }
    turns.inc({ route, model: label(turn.executor), status: turn.status });
    latency.observe({ route }, turn.latency_ms / 1000);
    if (turn.restore_misses) misses.inc(turn.restore_misses);
    for (const { model, code } of turn.failed_attempts) failures.inc({ model: label(model), code });
    for (const { model, trigger, error = "ok", dispatched, latency_ms, fee_usd } of turn.consultations) {
      consultations.inc({ model: label(model), trigger, outcome: error });
      if (fee_usd) cost.inc({ model: label(model), role: "advisor" }, fee_usd);
      if (dispatched && latency_ms !== undefined) waiting.observe({ trigger }, latency_ms / 1000);
    }
  }

  /** A failing store only leaves these out, since that is when the other metrics matter most. */
  async function readKeys() {
    const reading = service.engine.keys.list().catch(() => []);
    const keys = await Promise.race([reading, sleep(STORE_WAIT_MS, [], { ref: false })]);
    for (const [gauge, figure] of keyFigures) {
      gauge.reset();
      for (const { id, label, revoked_at, [figure]: usd } of keys)
        if (!revoked_at && usd != null) gauge.set({ key: label, key_id: id }, usd);
    }
  }

  async function render() {
    await readKeys();
    // Watching the event loop and the collector costs CPU, so it starts only once somebody is looking.
    if (!processMetrics) collectDefaultMetrics({ register: registry, prefix: "conferee_" });
    processMetrics = true;
    inFlight.set(service.load);
    return registry.metrics();
  }

  const countResponse = (status: number) => void (status >= 400 && errors.inc({ status }));
  return { contentType: registry.contentType, count, countResponse, render };
}
