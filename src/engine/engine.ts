import envPaths from "env-paths";
import { type CheckOptions, checkConfig } from "../config/check.ts";
import { type Config, usesDefaultFolder } from "../config/config.ts";
import type { Route } from "../config/routes.ts";
import type { Environment } from "../core/environment.ts";
import { asFault } from "../core/fault.ts";
import { DAY_MS } from "../core/time.ts";
import { Keys } from "../keys/keys.ts";
import { Rates } from "../keys/rates.ts";
import { Reservations } from "../keys/reservations.ts";
import { Budgets } from "../ledger/budget/budgets.ts";
import type { TurnRecord } from "../ledger/records.ts";
import { Turns } from "../ledger/turns/turns.ts";
import { Memory } from "../memory/memory.ts";
import { StoredResponses } from "../memory/responses.ts";
import type { Catalog } from "../providers/catalog.ts";
import { DEMO_MODELS } from "../providers/demo.ts";
import { ModelClient } from "../providers/model-client.ts";
import type { Target, Targets } from "../providers/provider.ts";
import { type Network, openNetwork } from "../providers/transport/network.ts";
import { type Redactor, withOwnRedactor } from "../redact/redactor.ts";
import type { Runs } from "../runs/runs.ts";
import { homeAt } from "../store/home.ts";
import { Pruner } from "../store/pruner.ts";
import { Store } from "../store/store.ts";
import { McpServers } from "../tools/mcp-servers.ts";
import { configuredAgents, runsOf } from "./agents.ts";
import { BudgetWarnings } from "./budget-warnings.ts";
import { ConversationCaches } from "./conversation-caches.ts";
import { LedgerWriter } from "./ledger-writer.ts";
import { LiveTurns } from "./live-turns.ts";

export const MEGABYTE = 1024 * 1024;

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

type ConfigSource = Pick<CheckOptions, "agents" | "checkpoints"> & {
  /** The config's real path, if it is a file. */
  readonly file?: string;
  /** Marks its rows in the default folder. Default: by its file, or else by the program that is running. */
  readonly home?: string;
};

/** The working parts for one config. Throws a `ConfigFault` if they can't be made from it, before it opens anything. */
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
  readonly caches: ConversationCaches;
  readonly runs: Runs;
  readonly budgetWarnings = new BudgetWarnings(this);
  readonly live = new LiveTurns();
  readonly pruner: Pruner;
  readonly #observers: ((turn: TurnRecord) => void)[] = [];
  readonly #closing = new AbortController();

  constructor(config: Config, options: EngineOptions = {}, { agents, checkpoints, file, home }: ConfigSource = {}) {
    const { env = process.env } = options;
    this.config = config;
    this.options = options;
    this.models = new ModelClient(withOwnRedactor(options.redact));
    this.dataDir = config.data_dir ?? envPaths("conferee", { suffix: "" }).data;
    this.network = openNetwork(env, config.timeouts.idle_s * 1000, config.limits.reply_mb * MEGABYTE);
    const checked = checkConfig(config, { env, network: this.network, agents, checkpoints });
    this.catalog = checked.catalog;
    this.routes = checked.routes;
    this.tools = new McpServers(config.mcp_servers);

    const retention = {
      content: config.content.store,
      ms: Math.round(config.content.days * DAY_MS),
      home: usesDefaultFolder(config) ? (home ?? homeAt(file ?? process.argv[1] ?? process.cwd())) : null,
    };
    const maxRestoredBytes = Math.round(2 * config.limits.body_mb * MEGABYTE);
    this.store = Store.at(this.dataDir, config.database_url);
    this.memory = new Memory(this.store, retention, maxRestoredBytes);
    this.responses = new StoredResponses(this.store, retention, maxRestoredBytes);
    // Content that may not be stored doesn't linger in memory either.
    this.caches = new ConversationCaches(config.content.store ? config.limits.cache_mb * MEGABYTE : 0);
    this.budgets = new Budgets(this.store);
    this.turns = new Turns(this.store, retention.ms);
    this.keys = new Keys(this.store, retention.home);
    this.rates = new Rates(this.store);
    this.reservations = new Reservations(this.store);
    this.ledger = new LedgerWriter(this.store, retention, (caller) => this.keys.lateSpend.note(caller));
    if (options.onTurn) this.observe(options.onTurn);
    const defined = agents ?? configuredAgents(this, file);
    this.runs = runsOf(this, defined);
    const agentIds = defined.map(({ id }) => id);
    this.pruner = new Pruner(this.store, retention, agentIds, (error) => this.report(error));
  }

  /** The models that a name stands for. Throws a `model_not_found` Fault. */
  executorsOf(model: string): Targets {
    return this.routes.get(model)?.executors ?? [this.catalog.get(model)];
  }

  /** The first of them, or undefined. */
  targetOf(model: string): Target | undefined {
    return this.routes.get(model)?.executors[0] ?? this.catalog.find(model);
  }

  /** The models that are worth listing beside the routes: those that the config describes, and the demo's. */
  listedModels(): string[] {
    const described = Object.keys(this.config.models).filter((model) => this.catalog.find(model));
    return [...new Set([...described, ...DEMO_MODELS])];
  }

  observe(observer: (turn: TurnRecord) => void): this {
    this.#observers.push(observer);
    return this;
  }

  /** Tells the observers of a turn. One that throws or rejects costs neither the client its answer nor the process its life. */
  publish(turn: TurnRecord): void {
    this.pruner.noteUse(turn.conversation);
    for (const observer of this.#observers) {
      try {
        const result: unknown = observer(turn);
        if (result) Promise.resolve(result).catch((error) => this.report(error));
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

  /** Recovers from crashes, and deletes expired content a little at a time. */
  async prune(): Promise<void> {
    await Promise.all([this.recover().catch((error) => this.report(error)), this.pruner.prune()]);
  }

  async close(): Promise<void> {
    await this.runs.workers.stop();
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    this.caches.close();
    await this.budgetWarnings.settled();
    await Promise.all([this.network.close(), this.tools.close(), this.pruner.close()]);
    await this.ledger.catchUp()?.catch(() => {
      const lost = this.ledger.unwritten.map(({ id, key, executor, cost_usd }) => ({ id, key, executor, cost_usd }));
      this.options.onError?.(new Error(`These turns could not be written to the ledger: ${JSON.stringify(lost)}`));
    });
    await this.keys.countLateSpend().catch((error) => this.report(error));
    await this.store.close();
  }
}
