import { mkdirSync } from "node:fs";
import { turnTaker } from "../client.mjs";
import { cpuMs } from "../process-tree.mjs";
import { interleave } from "../samples.mjs";
import { withServers } from "../servers.mjs";
import { STEPS } from "../sessions.mjs";

const MOST_SPELLS = 5;

/** The gateway's own CPU time for one turn of a workload, in a process that has served only that workload. */
export function cpuPerRequest(workload) {
  return {
    name: workload.name,
    title: `CPU ms, ${workload.title}`,
    target: workload.target,
    run({ subjects, upstream, effort, profile }) {
      const able = ({ translates }) => translates || !workload.agent || workload.client === workload.upstream;
      if (profile) mkdirSync(profile, { recursive: true });
      return withServers(subjects.filter(able), { upstream, workload, profile }, async (servers) => {
        const loads = servers.map((server) => {
          const takeTurn = turnTaker(workload, server);
          const load = async (ms, clients = workload.clients) =>
            (await keepBusy(takeTurn, clients, ms)) * (workload.agent ? STEPS : 1);
          return { ...server, load };
        });
        for (const { load } of loads) await load(effort.warmMs, workload.warmingClients);
        return interleave(loads, effort.repeats, (server) => sample(server, effort));
      });
    },
  };
}

/** A server that uses little CPU is loaded for longer, until it has used enough to measure. */
export async function sample({ pid, load }, { sampleMs, leastCpuMs }) {
  const before = cpuMs(pid);
  let turns = 0;
  let spent = 0;
  for (let spell = 0; spell < MOST_SPELLS && spent <= leastCpuMs; spell++) {
    turns += await load(sampleMs);
    spent = cpuMs(pid) - before;
  }
  return spent / turns;
}

/** Each client takes one turn after another for `ms`. Gives the number of turns, once all have ended. */
export async function keepBusy(takeTurn, clients, ms) {
  const deadline = performance.now() + ms;
  let turns = 0;
  async function client() {
    for (; performance.now() < deadline; turns++) await takeTurn();
  }
  await Promise.all(Array.from({ length: clients }, client));
  return turns;
}
