import { mkdirSync } from "node:fs";
import { turnTaker } from "../client.mjs";
import { keepBusy, sample } from "../measures/cpu.mjs";
import { interleave } from "../samples.mjs";
import { withServers } from "../servers.mjs";
import { SCALES } from "./inputs.mjs";
import { printCases } from "./report.mjs";

const CLIENTS = 4;

/**
 * Times each case at each scale, and throws if any reply is wrong. Cases with the same host share its process and its
 * warm-up, and all samples are interleaved, so that siblings meet the same conditions.
 */
export function runWide(cases, { upstream, effort, profile }) {
  if (profile) mkdirSync(profile, { recursive: true });
  const hosts = [...new Set(cases.map(({ host }) => host))];
  return withServers(hosts, { upstream, profile }, async (servers) => {
    const loads = [];
    for (const server of servers) {
      const own = await loadsOn(
        server,
        cases.filter(({ host }) => host.name === server.name),
      );
      for (const { load } of own) await load(Math.max(effort.warmMs / own.length, effort.sampleMs / 2));
      loads.push(...own);
    }
    // A host that has stood idle has shrunk its heap, and its first case would pay for growing it again.
    const samples = await interleave(loads, effort.repeats, (each) =>
      each.load(effort.sampleMs).then(() => sample(each, effort)),
    );
    printCases(cases, (name) => SCALES.map((scale) => samples[`${name} ${scale}`]));
  });
}

async function loadsOn(started, cases) {
  const server = (await started.signIn?.(started)) ?? started;
  const loads = [];
  for (const { name, client, call } of cases) {
    const taker = (each) => turnTaker({ client, calls: () => [each] }, { ...server, title: name });
    for (const scale of SCALES) {
      const takeTurn = taker(await call(scale, (each) => taker(each)()));
      loads.push({ name: `${name} ${scale}`, pid: server.pid, load: (ms) => keepBusy(takeTurn, CLIENTS, ms) });
    }
  }
  return loads;
}
