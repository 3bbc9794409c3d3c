import { launch, newHome } from "../launch.mjs";
import { interleave } from "../samples.mjs";
import { withServers } from "../servers.mjs";
import { small } from "../workloads.mjs";

/** Every start is a first start: the data folder is new, so the time includes creating the database. */
export const readyTime = {
  name: "ready",
  title: "ms until ready to serve",
  target: { under: 500 },
  run: ({ subjects, upstream, effort }) =>
    interleave(subjects, effort.repeats, (subject) =>
      withServers([subject], { upstream, workload: small }, ([server]) => server.readyMs),
    ),
};

export const helpTime = {
  name: "help",
  title: "ms for --help (floor: Node alone)",
  target: { under: 150 },
  run({ subjects, effort }) {
    const commands = subjects.filter(({ helpArgs }) => helpArgs);
    return interleave(commands, effort.repeats, timeHelp);
  },
};

async function timeHelp({ title, helpArgs }) {
  const home = newHome();
  const began = performance.now();
  const child = launch(helpArgs, home);
  if ((await child.wait()) !== 0) throw new Error(`${title} failed:\n${child.lastOutput()}`);
  return performance.now() - began;
}
