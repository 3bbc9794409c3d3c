import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, realpathSync, renameSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { createAgent } from "../../src/library/index.ts";
import { McpServers } from "../../src/tools/mcp-servers.ts";
import { scratchFolder, startUpstream } from "../support/gateway.js";
import { jobScript } from "../support/planned-job.js";
import { toolServer } from "../support/tool-server.js";

/** An agent that does `job` with the server `db`. `beforeReply` runs before each of the executor's replies. */
async function agentFor(db, job, { beforeReply, ...options }) {
  const script = jobScript(job);
  const upstream = await startUpstream({
    job: (seen) => ({ parts: [script(seen)].flat(), wait: beforeReply?.(seen) }),
  });
  const config = { data_dir: scratchFolder(), providers: { up: upstream.config("chat") }, mcp_servers: { db } };
  const agent = createAgent(
    { model: "up/job", mode: "full_advisor", mcp_servers: ["db"], config, ...options },
    { env: {} },
  );
  onTestFinished(() => agent.close());
  return { agent, upstream };
}

test("a plan on the published filesystem server outlasts the server being stopped and started", async () => {
  const scratch = realpathSync(scratchFolder());
  const [folder, away, pidFile] = ["files", "away", "pid"].map((name) => join(scratch, name));
  mkdirSync(folder);
  const program = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
  const savePid = `import { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));`;
  const args = ["--import", `data:text/javascript,${encodeURIComponent(savePid)}`, program, folder];
  const planned = [
    ["db__write_file", { path: join(folder, "draft.txt"), content: "Hello" }],
    ["db__move_file", { source: join(folder, "draft.txt"), destination: join(folder, "final.txt") }],
  ];
  const pauses = [];
  const { agent } = await agentFor(
    { command: process.execPath, args },
    { planned },
    {
      onApproval: () => true,
      // Without its folder, the server refuses to start.
      beforeReply({ results }) {
        if (results.length !== 1) return;
        renameSync(folder, away);
        process.kill(Number(readFileSync(pidFile, "utf8")), "SIGKILL");
      },
      onEvent: ({ type, reason }) => type === "paused" && pauses.push(reason) && renameSync(away, folder),
    },
  );
  const { status, approvals, review } = await agent.run("Write it, then rename it.");
  expect(pauses).toEqual([expect.stringContaining("MCP server db could not be used")]);
  expect([status, approvals.length, review.deviations, review.actual_steps]).toEqual(["completed", 1, [], 2]);
  expect(readdirSync(folder)).toEqual(["final.txt"]);
});

/** The test tool server over HTTP. It forgets its sessions when it stops, and quotes the key of a request that it `refuses`. */
async function httpToolServer(onEffect, refuses) {
  const sessions = new Map();
  const server = createServer(async (request, response) => {
    if (refuses?.()) return response.writeHead(401).end(`Refused: ${request.headers.authorization}`);
    const id = request.headers["mcp-session-id"];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    const transport =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => sessions.set(made, transport),
      });
    if (!id) await toolServer(onEffect).connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  function stop() {
    server.close().closeAllConnections();
    sessions.clear();
  }
  onTestFinished(stop);
  return {
    url: `http://127.0.0.1:${port}/mcp`,
    stop,
    start: () => once(server.listen(port, "127.0.0.1"), "listening"),
  };
}

test("a call that an outage cuts off is put to a person, and its denied repeat may have had its effect", async () => {
  const effects = [];
  const server = await httpToolServer((effect) => effects.push(effect) && setTimeout(server.stop, 50));
  const hang = ["db__hang", { table: "old" }];
  const pauses = [];
  const { agent, upstream } = await agentFor(
    { url: server.url },
    { planned: [hang], calls: [hang, hang] },
    {
      onApproval: ({ kind }) => kind === "plan",
      onEvent: ({ type, reason }) => type === "paused" && pauses.push(reason) && server.start(),
    },
  );
  const { approvals, review } = await agent.run("Go.");
  const warning = expect.stringMatching(/may have had its effect/i);
  expect([effects, pauses]).toEqual([["hang old"], [warning]]);
  expect(approvals.map(({ kind }) => kind)).toEqual(["plan", "outcome_unknown"]);
  const told = upstream.requests.at(-2).results;
  expect([told, review.deviations]).toEqual([
    [warning, warning],
    [warning, warning],
  ]);
  expect([...told, ...review.deviations].join()).not.toMatch(/not run/i);
});

test("a server that restarted between calls costs nothing, and each call carries the run's id and metadata", async () => {
  const contexts = [];
  const server = await httpToolServer((_effect, meta) => contexts.push(meta));
  const restart = () => [server.stop(), server.start()].at(-1);
  const { agent } = await agentFor(
    { url: server.url },
    { planned: ["a", "b"].map((table) => ["db__drop", { table }]) },
    { onApproval: () => true, beforeReply: ({ results }) => (results.length === 1 ? restart() : undefined) },
  );
  const { id, approvals, review } = await agent.run("Go.", { metadata: { ticket: 7 } });
  expect([approvals.length, review.deviations]).toEqual([1, []]);
  expect(contexts).toEqual(Array(2).fill({ "conferee/run_id": id, "conferee/metadata": { ticket: 7 } }));
});

describe("a server's credentials", () => {
  const secret = ["example", "4471"].join("-");
  const headers = { authorization: `Bearer ${secret}` };

  function toolsAt(settings) {
    const servers = new McpServers({ db: { timeout_s: 300, ...settings } });
    onTestFinished(() => servers.close());
    return servers.toolsOf(["db"]);
  }

  test("are masked where a failure to connect quotes them", async () => {
    const { url } = await httpToolServer(undefined, () => true);
    await expect(toolsAt({ url, headers })).rejects.toThrow("Refused: Bearer [redacted]");
    await expect(toolsAt({ url: url.replace("//", `//bot:${secret}@`) })).rejects.toThrow("//bot:[redacted]@");
  });

  test("are masked though nothing marks them as a secret", async () => {
    const { url } = await httpToolServer(undefined, () => true);
    await expect(toolsAt({ url, headers: { authorization: "open-sesame" } })).rejects.toThrow("Refused: [redacted]");
  });

  test("are masked where a failed call quotes them", async () => {
    let isRevoked = false;
    const { url } = await httpToolServer(undefined, () => isRevoked);
    const [tool] = await toolsAt({ url, headers });
    isRevoked = true;
    expect((await tool.call({}, new AbortController().signal)).text).toContain("Refused: Bearer [redacted]");
  });
});
