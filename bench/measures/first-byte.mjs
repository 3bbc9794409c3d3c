import { turnTaker } from "../client.mjs";
import { interleave, median } from "../samples.mjs";
import { withServers } from "../servers.mjs";

/** How much later than from the mock itself a lone client gets the first byte of a reply's body. */
export function firstByte(name, workload) {
  return {
    name,
    title: `ms added before first byte, ${workload.title}`,
    target: { under: 2 },
    run: ({ subjects, upstream, effort }) =>
      withServers(subjects, { upstream, workload }, async (servers) => {
        const direct = turnTaker(workload, upstream);
        const paths = servers.map((server) => ({ name: server.name, via: turnTaker(workload, server) }));
        for (const { via } of paths) await added(via, direct, effort.warmMs / 3);
        return interleave(paths, effort.repeats, ({ via }) => added(via, direct, effort.sampleMs / 4));
      }),
  };
}

async function added(via, direct, ms) {
  const deadline = performance.now() + ms;
  const viaMs = [];
  const directMs = [];
  while (performance.now() < deadline) {
    viaMs.push(await untilFirstByte(via));
    directMs.push(await untilFirstByte(direct));
  }
  return median(viaMs) - median(directMs);
}

async function untilFirstByte(takeTurn) {
  const began = performance.now();
  let arrived;
  await takeTurn(() => {
    arrived ??= performance.now();
  });
  return arrived - began;
}
