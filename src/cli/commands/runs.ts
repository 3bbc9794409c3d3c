import { messageOf } from "../../core/fault.ts";
import type { Runs } from "../../runs/runs.ts";
import { type RunStatus, waitsForPerson } from "../../runs/state/status.ts";
import type { Run } from "../../runs/state/view.ts";
import { type Options, printResult, withEngine, withStore } from "../command.ts";
import { configFlag } from "../config-option.ts";
import { terminalActor } from "../runs/actor.ts";
import { askPerson } from "../runs/ask-person.ts";
import { Narrator } from "../runs/narrator.ts";
import { showRuns, showStanding } from "../runs/show-run.ts";

const EXIT_CODES: Record<RunStatus, number> = {
  completed: 0,
  failed: 1,
  planning: 1,
  running: 1,
  needs_input: 3,
  needs_approval: 3,
  needs_results: 3,
  paused: 3,
  rejected: 4,
  cancelled: 4,
};

/** Prints what the narrator has yet to tell of the journal, as it grows, until `work` is over. */
async function narrate(runs: Runs, id: string, narrator: Narrator, work: Promise<unknown>): Promise<void> {
  const over = new AbortController();
  const settled = work.finally(() => over.abort());
  const printing = async () => {
    for await (const entries of runs.follow(id, narrator.seq, over.signal))
      for (const line of entries.map((entry) => narrator.tell(entry)).filter(Boolean)) console.log(line);
  };
  await Promise.all([settled, printing()]);
}

/** Ctrl-C cancels the run. Were it only left, a serving gateway would take it for crashed and carry on with it. */
function attend(runs: Runs, id: string): Promise<Run> {
  function cancel() {
    console.error("\nCancelling the run.");
    runs.cancel(id, terminalActor()).catch((error) => console.error(`conferee: ${messageOf(error)}`));
  }
  process.once("SIGINT", cancel);
  return runs.attend(id).finally(() => process.off("SIGINT", cancel));
}

/** Works on a run, asking at the terminal if there is one, until it ends or has to wait. */
async function carryOn(runs: Runs, id: string, options: Options): Promise<void> {
  const asks = process.stdin.isTTY && process.stdout.isTTY && !options.json;
  if (!options.json) console.log(`Run ${id}`);
  let run: Run;
  const narrator = new Narrator();
  do {
    const attending = attend(runs, id);
    if (!options.json) await narrate(runs, id, narrator, attending);
    run = await attending;
  } while (asks && waitsForPerson(run.status) && (await askPerson(runs, run)));
  printResult(options, run, showStanding(run, configFlag(options)));
  process.exitCode = EXIT_CODES[run.status];
}

export const run = (task: string, options: Options & { readonly agent?: string; readonly metadata?: unknown }) =>
  withEngine(options, async ({ runs }) =>
    carryOn(runs, (await runs.start(runs.agent(options.agent), { task, metadata: options.metadata })).id, options),
  );

export const resume = (id: string, options: Options & { readonly answer?: string; readonly question?: string }) =>
  withEngine(options, async ({ runs }) => {
    const { answer: text, question: question_id } = options;
    if (text === undefined) await runs.resume(id);
    else {
      // An answer must not be recorded by a config that then can't carry on with the run.
      await runs.agentOf(id);
      await runs.answer(id, { text, question_id }, terminalActor());
    }
    await carryOn(runs, id, options);
  });

type ListOptions = Options & Partial<Record<"status" | "search" | "before" | "limit", unknown>>;

export const listRuns = (options: ListOptions) =>
  withStore(options, async ({ runs }) => {
    const { status, search, before, limit } = options;
    const data = await runs.list({ status, search, before, limit });
    printResult(options, { data }, showRuns(data));
  });

export const show = (id: string, options: Options) =>
  withStore(options, async ({ runs }) => {
    const found = await runs.get(id);
    if (!options.json) await narrate(runs, id, new Narrator(), Promise.resolve());
    printResult(options, found, showStanding(found, configFlag(options)));
  });

export const cancel = (id: string, options: Options) =>
  withStore(options, async ({ runs }) => {
    const cancelled = await runs.cancel(id, terminalActor());
    printResult(options, cancelled, showStanding(cancelled, configFlag(options)));
  });

export const decide = (
  decision: string,
  id: string,
  options: Options & { readonly arguments?: unknown; readonly note?: string; readonly by?: string },
) =>
  // Edited arguments are checked against the agent's tool.
  (options.arguments === undefined ? withStore : withEngine)(options, async ({ runs }) => {
    const { arguments: edited, note, by } = options;
    const approval = await runs.decide(id, { decision, arguments: edited, note, by }, terminalActor());
    const next =
      approval.kind === "plan" && approval.status === "denied"
        ? "The run is cancelled."
        : `A gateway that is serving will carry on with the run. Otherwise:\n  conferee runs resume ${approval.run}${configFlag(options)}`;
    printResult(options, approval, `${id} is ${approval.status}.\n${next}`);
  });
