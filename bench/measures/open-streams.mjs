import { setTimeout as sleep } from "node:timers/promises";
import { turnTaker } from "../client.mjs";
import { residentMb } from "../process-tree.mjs";
import { interleave } from "../samples.mjs";
import { withServers } from "../servers.mjs";
import { heldStream } from "../workloads.mjs";

const STREAMS = 2000;
// Well under the listen backlog, which would otherwise drop connections.
const WAVE = 100;

/** Memory of a fresh process while the mock holds every stream open after its first delta. */
export const openStreams = {
  name: "streams",
  title: `RSS MB, ${STREAMS.toLocaleString("en")} open streams`,
  target: { under: 200 },
  run: ({ subjects, upstream, effort }) =>
    interleave(subjects, effort.repeats, (subject) =>
      withServers([subject], { upstream, workload: heldStream }, ([server]) => sample(server, upstream)),
    ),
};

async function sample(server, upstream) {
  const takeTurn = turnTaker(heldStream, server);
  const turns = [];
  const open = () =>
    new Promise((opened, failed) => {
      const turn = takeTurn(opened);
      turn.catch(failed);
      turns.push(turn);
    });

  let megabytes;
  try {
    while (turns.length < STREAMS) await Promise.all(Array.from({ length: WAVE }, open));
    await sleep(200);
    megabytes = residentMb(server.pid);
  } finally {
    const { body } = await upstream.http.request({ origin: upstream.origin, path: "/release", method: "POST" });
    await body.dump();
  }
  await Promise.all(turns);
  return megabytes;
}
