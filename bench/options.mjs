import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";

const full = {
  description: "Each figure is the median of 5 interleaved repeats, ± half their range. Every reply is checked.",
  repeats: 5,
  // V8 goes on compiling for about this long under the slower workloads, and a gateway runs for days.
  warmMs: 12_000,
  sampleMs: 1200,
  // The kernel counts in 10 ms ticks, so this keeps the rounding error near 2%.
  leastCpuMs: 400,
};

const quick = {
  description: "Quick mode: one short, barely warmed sample of each figure. Do not quote these.",
  repeats: 1,
  warmMs: 500,
  sampleMs: 500,
  leastCpuMs: 0,
};

const wide = { ...full, warmMs: 20_000, sampleMs: 650, leastCpuMs: 0 };

const flags = {
  workloads: { type: "string", short: "w" },
  subjects: { type: "string", short: "s" },
  wide: { type: "boolean" },
  quick: { type: "boolean" },
  profile: { type: "string" },
  help: { type: "boolean", short: "h" },
};

/** Reads the command line. Exits after `--help`, and with status 2 on a mistake. */
export function readOptions(compared, cases, subjects) {
  try {
    const { values } = parseArgs({ options: flags });
    const [measures, usual] = values.wide ? [cases, wide] : [compared, full];
    if (values.help) {
      console.log(usage(measures, subjects));
      process.exit(0);
    }
    if (!existsSync("/proc/self/stat")) throw new Error("The benchmark reads CPU time from /proc, so it needs Linux.");
    return {
      wide: values.wide,
      measures: pick(measures, values.workloads),
      subjects: pick(subjects, values.subjects),
      effort: values.quick ? quick : usual,
      profile: values.profile && resolve(values.profile),
    };
  } catch (error) {
    console.error(error.message);
    process.exit(2);
  }
}

function pick(choices, list) {
  const wanted = list?.split(",") ?? names(choices);
  const unknown = wanted.find((name) => !names(choices).includes(name));
  if (unknown !== undefined) throw new Error(`"${unknown}" is not one of ${names(choices).join(", ")}.`);
  return choices.filter(({ name }) => wanted.includes(name));
}

function names(choices) {
  return choices.map(({ name }) => name);
}

function usage(measures, subjects) {
  return `Usage: npm run bench -- [options]

  -w, --workloads A,B  Only these rows (listed below)
  -s, --subjects A,B   Only these of ${names(subjects).join(", ")}
      --wide           Other rows: Conferee alone on many kinds of traffic, each small and large.
                       With DATABASE_URL, some run on that PostgreSQL database and leave their rows in it
      --quick          One short sample of each figure
      --profile DIR    Write a CPU profile of Conferee to DIR/<workload>/ for each CPU row (--wide: DIR/<server>/)

${measures.map(({ name, title }) => `  ${name.padEnd(20)} ${title}`).join("\n")}`;
}
