import { setMaxListeners } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { Fault, invalid } from "../../core/fault.ts";
import { reasonOf } from "../../core/system-error.ts";
import { type EvaluateOptions, evaluate } from "../../evaluate/evaluate.ts";
import { reportOf } from "../../evaluate/report/report.ts";
import { type EvalSummary, summariseEval } from "../../evaluate/report/summary.ts";
import { ARM_NAMES, figureRows, notesOn, subjectOf, verdictsOn } from "../../evaluate/report/wording.ts";
import { ARMS } from "../../evaluate/results/results.ts";
import { readTaskFile } from "../../evaluate/tasks/task-file.ts";
import { chooseRoute } from "../choose-route.ts";
import { type Options, printResult, withEngine } from "../command.ts";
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
const numbers = z
  .object({
    repeats: count.max(1000, "expected at most 1000"),
    concurrency: count.max(256, "expected at most 256"),
    maxTokens: count,
    maxCost: amount,
    commandTimeout: amount.max(86_400, "expected at most 86400"),
  })
  .partial();

export type EvalOptions = Options &
  z.input<typeof numbers> &
  Partial<Pick<EvaluateOptions, "judge" | "results" | "resume">> & { readonly route?: string; readonly html?: string };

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

/** The first signal ends the work with what it has. A second of the same kind ends the process. */
async function untilInterrupted<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interruption = new AbortController();
  const interrupt = () => interruption.abort(new Fault("aborted", "The evaluation was interrupted."));
  setMaxListeners(0, interruption.signal);
  for (const name of SIGNALS) process.once(name, interrupt);
  try {
    return await work(interruption.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}

const asText = (summary: EvalSummary): string =>
  [
    hanging("", `Route ${summary.route}: ${subjectOf(summary)}`),
    table(["", ...ARMS.map((arm) => ARM_NAMES[arm])], figureRows(summary)),
    ...verdictsOn(summary).map(({ finding, evidence }) => `${hanging("", finding)}\n${hanging("  ", evidence)}`),
    [...notesOn(summary)].map((note) => hanging("- ", note, 4)).join("\n"),
  ]
    .join("\n\n")
    .trimEnd();

/** Compares a route with its executor alone and its advisor alone. */
export async function evalCommand(path: string, options: EvalOptions): Promise<void> {
  const { judge, resume, html, results = `${path}.results.jsonl` } = options;
  const settings = { ...numbersIn(options), judge, resume, results, onProgress: showProgress };
  const file = readTaskFile(path);
  for (const warning of file.warnings) console.error(`conferee: ${printable(warning)}`);
  if (html) checkReportFile(html, results);
  await withEngine(options, async (engine) => {
    const route = chooseRoute(engine.routes, options.route);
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
