import { messageOf } from "../../core/fault.ts";
import type { Runs } from "../../runs/runs.ts";
import type { Status } from "../../runs/state.ts";
import { isPaused, type Run } from "../../runs/view.ts";
import { askPerson } from "../ask-person.ts";
import { type Options, printResult, withEngine, withStore } from "../command.ts";
import { configFlag } from "../open-engine.ts";
import { showEntry, showRuns, showStanding } from "../output/show-run.ts";

const EXIT_CODES: Record<Status, number> = {
  completed: 0,
  failed: 1,
  planning: 1,
  running: 1,
  needs_input: 3,
  needs_approval: 3,
  rejected: 4,
  cancelled: 4,
};

/** Prints the journal after `seq` as it grows, until `work` is over. Resolves with the last entry's number. */
async function narrate(runs: Runs, id: string, seq: number, work: Promise<unknown>): Promise<number> {
  const over = new AbortController();
  const settled = work.finally(() => over.abort());
  let last = seq;
  const printing = async () => {
    for await (const entries of runs.follow(id, seq, over.signal)) {
      for (const line of entries.map(showEntry).filter(Boolean)) console.log(line);
      last = entries.at(-1)?.seq ?? last;
    }
  };
  await Promise.all([settled, printing()]);
  return last;
}

/** Ctrl-C cancels the run. Were it only left, a serving gateway would take it for crashed and carry on with it. */
function attend(runs: Runs, id: string): Promise<Run> {
  function cancel() {
    console.error("\nCancelling the run.");
    runs.cancel(id).catch((error) => console.error(`conferee: ${messageOf(error)}`));
  }
  process.once("SIGINT", cancel);
  return runs.attend(id).finally(() => process.off("SIGINT", cancel));
}

/** Works on a run, asking at the terminal if there is one, until it ends or has to wait. */
async function carryOn(runs: Runs, id: string, options: Options): Promise<void> {
  const asks = process.stdin.isTTY && process.stdout.isTTY && !options.json;
  if (!options.json) console.log(`Run ${id}`);
  let run: Run;
  let seq = 0;
  do {
    const attending = attend(runs, id);
    if (!options.json) seq = await narrate(runs, id, seq, attending);
    run = await attending;
  } while (asks && isPaused(run.status) && (await askPerson(runs, run)));
  printResult(options, run, showStanding(run, configFlag(options)));
  process.exitCode = EXIT_CODES[run.status];
}

export const run = (task: string, options: Options & { readonly agent?: string }) =>
  withEngine(options, async ({ runs }) =>
    carryOn(runs, (await runs.start(runs.agent(options.agent), task)).id, options),
  );

export const resume = (id: string, options: Options & { readonly answer?: string }) =>
  withEngine(options, async ({ runs }) => {
    await (options.answer === undefined ? runs.get(id) : runs.answer(id, options.answer));
    await carryOn(runs, id, options);
  });

export const listRuns = (options: Options & { readonly status?: string; readonly limit?: number }) =>
  withStore(options, async ({ runs }) => {
    const data = await runs.list({ status: options.status, limit: options.limit });
    printResult(options, { data }, showRuns(data));
  });

export const show = (id: string, options: Options) =>
  withStore(options, async ({ runs }) => {
    const found = await runs.get(id);
    if (!options.json) await narrate(runs, id, 0, Promise.resolve());
    printResult(options, found, showStanding(found, configFlag(options)));
  });

export const cancel = (id: string, options: Options) =>
  withStore(options, async ({ runs }) => {
    const cancelled = await runs.cancel(id);
    printResult(options, cancelled, showStanding(cancelled, configFlag(options)));
  });

export const decide = (
  decision: string,
  id: string,
  options: Options & { readonly arguments?: unknown; readonly note?: string },
) =>
  // Edited arguments are checked against the agent's tool.
  (options.arguments === undefined ? withStore : withEngine)(options, async ({ runs }) => {
    const approval = await runs.decide(id, { decision, arguments: options.arguments, note: options.note });
    const next =
      approval.kind === "plan" && approval.status === "denied"
        ? "The run is cancelled."
        : `A gateway that is serving will carry on with the run. Otherwise:\n  conferee runs resume ${approval.run}${configFlag(options)}`;
    printResult(options, approval, `${id} is ${approval.status}.\n${next}`);
  });
