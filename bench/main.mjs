import { availableParallelism, cpus, loadavg, release, totalmem, type } from "node:os";
import { cpuPerRequest } from "./measures/cpu.mjs";
import { firstByte } from "./measures/first-byte.mjs";
import { openStreams } from "./measures/open-streams.mjs";
import { helpTime, readyTime } from "./measures/start-up.mjs";
import { readOptions } from "./options.mjs";
import { printHeading, printRow } from "./report.mjs";
import { withServers } from "./servers.mjs";
import { conferee } from "./subjects/conferee.mjs";
import { mock } from "./subjects/mock.mjs";
import { pipe } from "./subjects/pipe.mjs";
import { switchyard } from "./subjects/switchyard.mjs";
import { cases } from "./wide/cases.mjs";
import { runWide } from "./wide/run.mjs";
import { small, smallStream, workloads } from "./workloads.mjs";

/**
 * A measure is one row: `{ name, title, target, run(bench) }`. `run` gives a list of figures for each subject, by name,
 * and throws if any reply is wrong.
 */
const allMeasures = [
  ...workloads.map(cpuPerRequest),
  firstByte("first-byte", small),
  firstByte("first-event", smallStream),
  openStreams,
  readyTime,
  helpTime,
];

const { wide, measures, subjects, effort, profile } = readOptions(allMeasures, cases, [pipe, switchyard, conferee]);
for (const subject of wide ? [] : subjects) subject.prepare?.();

const machine = `${cpus()[0]?.model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}; ${type()} ${release()}; Node ${process.version}; load average ${loadavg()[0]}`);
console.log(effort.description);
if (profile) console.log(`Profiles go to ${profile}. Profiling adds to Conferee's CPU figures.`);

await withServers([mock], {}, ([upstream]) =>
  wide ? runWide(measures, { upstream, effort, profile }) : compare(upstream),
);

async function compare(upstream) {
  const results = new Map();
  printHeading(subjects);
  for (const measure of measures) {
    try {
      results.set(measure.name, await measure.run({ subjects, upstream, effort, profile }));
      printRow(measure, subjects, results);
    } catch (error) {
      console.error(`${measure.name} FAILED: ${error.message}`);
      process.exitCode = 1;
    }
  }
}
