// A run whose agent no process has, as after a rename, is paused, so that it doesn't seem to be running for ever.

import type { RunState } from "../state/state.ts";
import type { Journal, RunRow } from "../storage/journal.ts";

/** A process that has a run's agent takes it up well within this time. */
const GRACE_MS = 2000;

export const missingAgentReason = ({ agent }: RunRow): string =>
  `This run's agent, ${agent.replace(/@.*/, "")}, is defined elsewhere, or has been renamed or removed. Use the config or program that started the run, give the agent its name back, or cancel the run.`;

/** Pauses the overdue runs of agents other than these. They stay due, so a process with the agent goes on at once. */
export async function pauseOrphans(journal: Journal, agents: readonly string[]): Promise<[RunRow, RunState][]> {
  const paused: [RunRow, RunState][] = [];
  for (const row of await journal.overdue(agents, Date.now() - GRACE_MS)) {
    const run = await journal.read(row.id);
    if (run.seq !== row.seq) continue;
    if (run.ending) {
      // Nobody is left to tell the webhook of its end.
      await journal.hold(row.id, row.epoch, row.seq, null);
      continue;
    }
    const lostTurn = Boolean(row.wake_at) && run.awaitsModel;
    const reason = run.withCallWarning(missingAgentReason(row));
    const entry = run.add({ type: "paused", reason, cost_complete: lostTurn ? false : undefined });
    if (await journal.append(row.id, entry, { status: run.status, wakeAt: 0, sync: false }, row.epoch))
      paused.push([row, run]);
  }
  return paused;
}
