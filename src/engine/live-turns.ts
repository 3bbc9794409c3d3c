import type { LoopHook } from "../loop/hooks.ts";
import type { Notice } from "../loop/notices.ts";
import type { PreparedTurn } from "./turn/prepare-turn.ts";

export type LiveTurn = {
  readonly id: string;
  readonly owner: string;
  readonly conversation?: string;
  readonly route?: string;
  readonly notices: readonly Notice[];
};

/** This process's turns that have announced something, and have yet to reach the ledger. */
export class LiveTurns {
  readonly #turns = new Map<string, LiveTurn>();

  /** Keeps a turn's notices until `end` is called for it. */
  hookFor({ options: { id, caller }, conversation, route }: PreparedTurn): LoopHook {
    return {
      hear: (notice) => {
        const notices = [...(this.#turns.get(id)?.notices ?? []), notice];
        return void this.#turns.set(id, { id, owner: caller.owner, conversation, route: route?.name, notices });
      },
    };
  }

  end(id: string): void {
    this.#turns.delete(id);
  }

  turnsOf(owner: string, conversation: string): LiveTurn[] {
    return [...this.#turns.values()].filter((turn) => turn.owner === owner && turn.conversation === conversation);
  }
}
