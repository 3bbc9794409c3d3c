import envPaths from "env-paths";
import { type Config, ConfigFault } from "../config/config.ts";
import { atPath, type OwnCheckpoints, type Route, resolveRoutes } from "../config/routes.ts";
import { asFault } from "../core/fault.ts";
import { Keys } from "../keys/keys.ts";
import { Rates } from "../keys/rates.ts";
import { Reservations } from "../keys/reservations.ts";
import { Budgets } from "../ledger/budgets.ts";
import type { TurnRecord } from "../ledger/records.ts";
import { Turns } from "../ledger/turns.ts";
import { Memory } from "../memory/memory.ts";
import { StoredResponses } from "../memory/responses.ts";
import type { Environment } from "../models/presets.ts";
import { Catalog } from "../providers/catalog.ts";
import { configureProviders } from "../providers/configure.ts";
import { ModelClient } from "../providers/model-client.ts";
import type { Target, Targets } from "../providers/provider.ts";
import { type Network, openNetwork } from "../providers/transport/network.ts";
import { type Redactor, withOwnRedactor } from "../redact/redactor.ts";
import type { AgentDefinition } from "../runs/agent.ts";
import type { Runs } from "../runs/runs.ts";
import { prune } from "../store/prune.ts";
import { Store } from "../store/store.ts";
import { McpServers } from "../tools/mcp-servers.ts";
import { configuredAgents, runsOf } from "./agents.ts";
import { LedgerWriter } from "./ledger-writer.ts";
import { LiveTurns } from "./live-turns.ts";

export const MEGABYTE = 1024 * 1024;
const DAY_MS = 86_400_000;
const PRUNE_EVERY_MS = 600_000;

export type EngineOptions = {
  /** Where provider keys and proxy settings come from. Default: `process.env`. */
  readonly env?: Environment;
  /** Called with each turn's record once the turn is over. */
  readonly onTurn?: (turn: TurnRecord) => void;
  /** Called with errors that no caller is told in full: bugs, and failures of background work. */
  readonly onError?: (error: unknown) => void;
  /** Masks more, after our own masking, in what every model but the executor is sent. If it throws, nothing is sent. */
  readonly redact?: Redactor;
};

/** `agents` are a program's own, in place of the config's, and `checkpoints` add to the routes'.
 * `file` is the config's real path. */
type ConfigSource = {
  readonly agents?: readonly AgentDefinition[];
  readonly checkpoints?: OwnCheckpoints;
  readonly file?: string;
};

/** The working parts for one config. Throws a `ConfigFault` if they can't be made from it. */
export class Engine {
  readonly config: Config;
  readonly options: EngineOptions;
  readonly dataDir: string;
  readonly catalog: Catalog;
  readonly routes: ReadonlyMap<string, Route>;
  readonly models: ModelClient;
  readonly tools: McpServers;
  readonly store: Store;
  readonly memory: Memory;
  readonly responses: StoredResponses;
  readonly budgets: Budgets;
  readonly turns: Turns;
  readonly keys: Keys;
  readonly rates: Rates;
  readonly reservations: Reservations;
  readonly ledger: LedgerWriter;
  readonly network: Network;
  readonly runs: Runs;
  readonly live = new LiveTurns();
  readonly #observers: ((turn: TurnRecord) => void)[] = [];
  readonly #closing = new AbortController();
  readonly #pruner: NodeJS.Timeout;

  constructor(config: Config, options: EngineOptions = {}, { agents, checkpoints, file }: ConfigSource = {}) {
    const { env = process.env } = options;
    this.config = config;
    this.options = options;
    this.models = new ModelClient(withOwnRedactor(options.redact));
    this.dataDir = config.data_dir ?? envPaths("conferee", { suffix: "" }).data;
    this.network = openNetwork(env, config.timeouts.idle_s * 1000, config.limits.reply_mb * MEGABYTE);
    this.catalog = catalogOf(config, env, this.network);
    this.routes = resolveRoutes(config, this.catalog, checkpoints);
    this.tools = new McpServers(config.mcp_servers);

    const retention = { content: config.content.store, ms: Math.round(config.content.days * DAY_MS) };
    this.store = Store.at(this.dataDir, config.database_url);
    this.memory = new Memory(this.store, retention);
    this.responses = new StoredResponses(this.store, retention);
    this.budgets = new Budgets(this.store);
    this.turns = new Turns(this.store, retention.ms);
    this.keys = new Keys(this.store);
    this.rates = new Rates(this.store);
    this.reservations = new Reservations(this.store);
    this.ledger = new LedgerWriter(this.store, retention.content);
    if (options.onTurn) this.observe(options.onTurn);
    this.#pruner = setInterval(() => this.prune(), PRUNE_EVERY_MS).unref();
    this.runs = runsOf(this, agents ?? configuredAgents(this, file));
  }

  /** The models that a name stands for. Throws a `model_not_found` Fault. */
  executorsOf(model: string): Targets {
    return this.routes.get(model)?.executors ?? [this.catalog.get(model)];
  }

  /** The first of them, or undefined. */
  targetOf(model: string): Target | undefined {
    return this.routes.get(model)?.executors[0] ?? this.catalog.find(model);
  }

  observe(observer: (turn: TurnRecord) => void): this {
    this.#observers.push(observer);
    return this;
  }

  /** Tells the observers of a turn. One that throws doesn't cost the client its answer. */
  publish(turn: TurnRecord): void {
    for (const observer of this.#observers) {
      try {
        observer(turn);
      } catch (error) {
        this.report(error);
      }
    }
  }

  /** Whether the store answers, and has everything that it should. */
  async isReady(): Promise<boolean> {
    const probing = Promise.all([
      this.ledger.catchUp(),
      this.store.use((db) => db.selectFrom("keys").select("id").limit(1).execute()),
    ]);
    return probing.then(
      () => true,
      () => false,
    );
  }

  /** Passes on an error if it is one that the operator must hear of: a bug of ours, or a failing store. */
  report(error: unknown): void {
    const fault = asFault(error);
    if (fault.code === "internal" || fault.code === "store_unavailable") this.options.onError?.(fault.cause);
  }

  /** Releases the reservations of processes that have died, and books what their turns had been billed. */
  async recover(): Promise<void> {
    await Promise.all([this.reservations.releaseLapsed(), this.ledger.recover()]);
  }

  /** Recovers from crashes, and deletes expired content a little at a time. It runs every ten minutes. */
  async prune(): Promise<void> {
    const cutoff = Math.round(Date.now() - this.config.content.days * DAY_MS);
    const work = [this.recover(), prune(this.store, cutoff, this.#closing.signal)];
    await Promise.all(work.map((each) => each.catch((error) => this.report(error))));
  }

  async close(): Promise<void> {
    await this.runs.workers.stop();
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    clearInterval(this.#pruner);
    await Promise.all([this.network.dispatcher.close(), this.tools.close()]);
    await this.ledger.catchUp()?.catch(() => {
      const lost = this.ledger.unwritten.map(({ id, key, executor, cost_usd }) => ({ id, key, executor, cost_usd }));
      this.options.onError?.(new Error(`These turns could not be written to the ledger: ${JSON.stringify(lost)}`));
    });
    await this.store.close();
  }
}

function catalogOf(
  { providers, models, routes, default_provider }: Config,
  env: Environment,
  network: Network,
): Catalog {
  const configured = atPath([], () => configureProviders(providers, env, network));
  const catalog = new Catalog({
    providers: configured,
    models,
    defaultProvider: default_provider,
    routes: Object.keys(routes),
  });
  if (default_provider && !catalog.providers.has(default_provider)) {
    throw new ConfigFault(
      ["default_provider"],
      `no such provider; these are on: ${[...catalog.providers.keys()].join(", ")}`,
    );
  }
  return catalog;
}
