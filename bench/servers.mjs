import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "undici";
import { launch, newHome } from "./launch.mjs";

/**
 * Starts a fresh server for each subject, one at a time, lends them to `use`, and stops them however it ends.
 *
 * A subject is `{ name, title, readyPath, args(settings) }`, where `args` gives Node's arguments. It may also have
 * `program` in place of Node, `prepare()`, `helpArgs`, and the abilities `translates` and `consults`.
 */
export async function withServers(subjects, settings, use) {
  const servers = [];
  try {
    for (const subject of subjects) servers.push(await start(subject, settings));
    return await use(servers);
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}

async function start(subject, settings) {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const home = newHome();
  const args = subject.args({ ...settings, port, home });
  const http = new Agent({ headersTimeout: 60_000, bodyTimeout: 60_000 });

  const began = performance.now();
  const child = launch(args, home, subject.program);
  const stop = () => http.destroy().then(child.stop);
  while (child.isRunning() && performance.now() - began < 15_000) {
    if (await answers(http, origin, subject.readyPath)) {
      return { ...subject, origin, home, http, pid: child.pid, readyMs: performance.now() - began, stop };
    }
    await sleep(5);
  }
  await stop();
  throw new Error(`${subject.title} did not start:\n${child.lastOutput()}`);
}

async function answers(http, origin, path) {
  try {
    const { statusCode, body } = await http.request({ origin, path, method: "GET", headersTimeout: 2000 });
    await body.dump();
    return statusCode === 200;
  } catch {
    return false;
  }
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}
