import { setMaxListeners } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { extname, resolve } from "node:path";
import * as z from "zod";
import { Fault, invalid } from "../../core/fault.ts";
import { reasonOf } from "../../core/system-error.ts";
import { type EvaluateOptions, evaluate } from "../../evaluate/evaluate.ts";
import { reportOf } from "../../evaluate/report/report.ts";
import { type EvalSummary, summariseEval } from "../../evaluate/report/summary.ts";
import { type EvalVerdict, recommendationOf, verdictsOn } from "../../evaluate/report/verdicts.ts";
import { figureRows, labelOf, notesOn, subjectOf } from "../../evaluate/report/wording.ts";
import { readTaskFile } from "../../evaluate/tasks/task-file.ts";
import { chooseRoute } from "../choose-route.ts";
import { type Options, printResult, withEngine } from "../command.ts";
import { configFile } from "../config-option.ts";
import { showProgress } from "../output/eval-progress.ts";
import { hanging } from "../output/layout.ts";
import { clearProgress } from "../output/progress-bar.ts";
import { table } from "../output/table.ts";
import { printable } from "../output/terminal.ts";

const INCOMPLETE = 3;
const INTERRUPTED = 130;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

const amount = z.coerce.number("expected a number").positive("expected a number above 0");
const count = amount.int("expected a whole number");
const seconds = amount.max(86_400, "expected at most 86400");
const numbers = z
  .object({
    repeats: count.max(1000, "expected at most 1000"),
    concurrency: count.max(256, "expected at most 256"),
    maxTokens: count,
    maxCost: amount,
    commandTimeout: seconds,
    trialTimeout: seconds,
    trialMaxCost: amount,
  })
  .partial();

export type EvalOptions = Options &
  z.input<typeof numbers> &
  Partial<Pick<EvaluateOptions, "judge" | "results" | "resume" | "baseline" | "consult">> & {
    readonly route?: string;
    readonly arm?: readonly string[];
    readonly client?: string;
    readonly html?: string;
  };

function numbersIn(options: EvalOptions) {
  const { data, error } = numbers.safeParse(options);
  if (data) return data;
  const [issue] = error.issues as [z.core.$ZodIssue];
  throw invalid(`--${issue.path.join().replace(/[A-Z]/g, "-$&").toLowerCase()}`, issue.message);
}

/** Finds out that a report can't be written before anything is spent, and not after. */
function checkReportFile(path: string, results: string): void {
  try {
    if (resolve(path) === resolve(results)) throw new Error("the results are kept there");
    const exists = existsSync(path);
    if (exists && !/^(<!doctype html>|$)/i.test(readFileSync(path, "utf8")))
      throw new Error("it holds something other than HTML");
    writeFileSync(path, "", { flag: "a" });
    if (!exists) rmSync(path);
  } catch (error) {
    throw new Fault("invalid_request", `Can't write the report to ${path}: ${reasonOf(error)}`);
  }
}

/** The first signal ends the work with what it has. A second ends the process. */
async function untilInterrupted<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interruption = new AbortController();
  function interrupt() {
    // Unlike death by the signal, an exit still ends the trials' processes and removes their folders.
    if (interruption.signal.aborted) process.exit(INTERRUPTED);
    interruption.abort(new Fault("aborted", "The evaluation was interrupted."));
  }
  setMaxListeners(0, interruption.signal);
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await work(interruption.signal);
  } catch (error) {
    // It came while the workspaces were being read, so there is nothing to report.
    if (interruption.signal.aborted) process.exit(INTERRUPTED);
    throw error;
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}

const showVerdict = ({ finding, evidence }: EvalVerdict) => `${hanging("", finding)}\n${hanging("  ", evidence)}`;

const asText = (summary: EvalSummary): string =>
  [
    hanging("", `${summary.route ? `Route ${summary.route}: ` : ""}${subjectOf(summary)}`),
    table(["", ...Object.keys(summary.arms).map((arm) => labelOf(summary, arm))], figureRows(summary)),
    ...[recommendationOf(summary) ?? [], verdictsOn(summary)].flat().map(showVerdict),
    [...notesOn(summary)].map((note) => hanging("- ", note, 4)).join("\n"),
  ]
    .join("\n\n")
    .trimEnd();

const NO_SANDBOX =
  "Coding agents work in copies, but a copy is not a sandbox: they run commands unasked, with your rights and network.";

/** Beside the task file or the folder of exercises, and never inside that folder. */
const resultsFor = (path: string) => `${extname(path) ? path : resolve(path)}.results.jsonl`;

/** Compares the arms that are named, or else a route with its executor alone and its advisor alone. */
export async function evalCommand(path: string, options: EvalOptions): Promise<void> {
  const { arm: arms, baseline, consult, judge, resume, html, results = resultsFor(path) } = options;
  const privateFiles = [configFile(options) ?? [], html ?? []].flat();
  const chosen = { arms, baseline, consult, judge, resume, results, privateFiles };
  const settings = { ...numbersIn(options), ...chosen, onProgress: showProgress };
  const file = readTaskFile(path, options.client);
  for (const warning of file.warnings) console.error(`conferee: ${printable(warning)}`);
  if (file.tasks.some((task) => task.client)) console.error(`conferee: ${NO_SANDBOX}`);
  if (html) checkReportFile(html, results);
  await withEngine(options, async (engine) => {
    const route = arms ? undefined : chooseRoute(engine.routes, options.route);
    const evaluating = untilInterrupted((signal) => evaluate(engine, file, { ...settings, route, signal }));
    const evaluation = await evaluating.finally(clearProgress);
    const summary = summariseEval(evaluation);
    printResult(options, summary, asText(summary));
    if (html) writeFileSync(html, reportOf(evaluation));
    console.error(printable(`Answers are in ${results}${html ? `, and the report is in ${html}` : ""}`));
    if (summary.stopped === "interrupted") process.exitCode = INTERRUPTED;
    else if (summary.stopped || summary.errors.length) process.exitCode = INCOMPLETE;
  });
}
