import { Fault } from "../../core/fault.ts";
import { type Options, printResult, withEngine } from "../command.ts";
import { type Diagnosis, diagnose } from "../diagnose.ts";
import { hanging } from "../output/layout.ts";

const MARGIN = "problem  ".length;

export async function doctor(options: Options): Promise<void> {
  const findings = await withEngine(options, diagnose).catch((error): Diagnosis[] => {
    if (!(error instanceof Fault)) throw error;
    return [{ subject: "config", status: "problem", detail: error.message }];
  });
  const problems = findings.filter(({ status }) => status === "problem").length;
  const verdict = `${problems || "No"} problem${problems === 1 ? "" : "s"} found.`;
  printResult(options, { ok: !problems, findings }, [...findings.flatMap(show), "", verdict].join("\n"));
  if (problems) process.exitCode = 1;
}

const show = ({ subject, status, detail, fix }: Diagnosis): string[] => [
  hanging(status.padEnd(MARGIN), `${subject}: ${detail}`),
  ...(fix ? [hanging(" ".repeat(MARGIN), fix)] : []),
];
