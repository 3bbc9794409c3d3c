import { Fault } from "../../core/fault.ts";
import type { Fact } from "../state/facts.ts";
import type { RunState } from "../state/state.ts";
import type { Journal } from "./journal.ts";

/** A run whose worker has died is taken over after this long. */
const LEASE_MS = 9000;
const RENEW_MS = 2000;

/** The sole right to move one run on. `signal` is aborted when the right is lost, as when the run is cancelled. */
export class Lease {
  readonly run: RunState;
  readonly #journal: Journal;
  readonly #epoch: number;
  readonly #losing = new AbortController();
  readonly #renewer = setInterval(() => this.renew(), RENEW_MS);
  /** A renewal names the last entry, so it must not overlap an append. */
  #writing: Promise<unknown> = Promise.resolve();

  private constructor(journal: Journal, run: RunState, epoch: number) {
    this.#journal = journal;
    this.run = run;
    this.#epoch = epoch;
  }

  /** Undefined if the run is not due, or another worker has it. */
  static async claim(journal: Journal, id: string): Promise<Lease | undefined> {
    const epoch = await journal.claim(id, Date.now() + LEASE_MS);
    return epoch === undefined ? undefined : new Lease(journal, await journal.read(id), epoch);
  }

  get signal(): AbortSignal {
    return this.#losing.signal;
  }

  /** Throws an `aborted` Fault if the lease is lost. After any failure `run` is ahead of the journal, and of no use. */
  append(fact: Fact, { sync = false } = {}): Promise<void> {
    return this.#afterEarlierWrites(async () => {
      const entry = this.run.add(fact);
      const lessons = fact.type === "reviewed" ? fact.review.lessons_learned : undefined;
      const update = { status: this.run.status, wakeAt: Date.now() + LEASE_MS, lessons, sync };
      if (!(await this.#journal.append(this.run.id, entry, update, this.#epoch))) throw this.#lose();
    });
  }

  /** Also how a worker learns that its run was cancelled. A store that fails is left for the next append to meet. */
  renew(): Promise<void> {
    return this.#hold(Date.now() + LEASE_MS).catch(() => {});
  }

  /** Gives the run up until `wakeAt`. */
  release(wakeAt: number | null): Promise<void> {
    this.drop();
    return this.#hold(wakeAt);
  }

  /** Stops renewing, so that the lease lapses. */
  drop(): void {
    clearInterval(this.#renewer);
  }

  #hold(wakeAt: number | null): Promise<void> {
    return this.#afterEarlierWrites(async () => {
      if (!(await this.#journal.hold(this.run.id, this.#epoch, this.run.seq, wakeAt))) this.#lose();
    });
  }

  #afterEarlierWrites(write: () => Promise<void>): Promise<void> {
    const written = this.#writing.then(write);
    this.#writing = written.catch(() => {});
    return written;
  }

  #lose(): Fault {
    const fault = new Fault("aborted", "The run was cancelled, or taken over by another worker.");
    this.#losing.abort(fault);
    return fault;
  }
}
