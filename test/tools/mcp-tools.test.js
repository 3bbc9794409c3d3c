import { readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createAgent } from "../../src/library/index.ts";
import { scratchFolder, startUpstream } from "../support/gateway.js";
import { jobScript } from "../support/planned-job.js";
import { toolServerConfig } from "../support/tool-server.js";

const testServer = (fields) => ({ ...toolServerConfig(join(scratchFolder(), "effects")), ...fields });
const callsTo = (...names) => names.map((name) => [`db__${name}`, { table: "old" }]);

/** Has an agent make these calls to the server `db`, approving each that asks. */
async function callThrough(db, planned) {
  const upstream = await startUpstream({ job: jobScript({ planned }) });
  const config = { data_dir: scratchFolder(), providers: { up: upstream.config("chat") }, mcp_servers: { db } };
  const options = { model: "up/job", mode: "direct", mcp_servers: ["db"], onApproval: () => true, config };
  const agent = createAgent(options, { env: {} });
  onTestFinished(() => agent.close());
  const { status, approvals } = await agent.run("Go.");
  expect(status).toBe("completed");
  return { results: upstream.requests.at(-1).results, asked: approvals.map(({ tool }) => tool) };
}

test("a server gets PATH and its configured environment, and nothing else", async () => {
  const { results } = await callThrough(testServer({ env: { PORT: 8080 } }), callsTo("env"));
  // macOS adds this one to every process.
  const { __CF_USER_TEXT_ENCODING: _, ...env } = JSON.parse(results[0]);
  expect(env).toEqual({ PATH: process.env.PATH, PORT: "8080" });
});

test("megabytes are cut, a crash is an error, and the next call starts the server again", async () => {
  const { results } = await callThrough(testServer(), callsTo("flood", "crash", "peek"));
  expect(results[0]).toMatch(/^x{100000}\n\[2900000 more characters left out\]$/);
  expect(results[1]).toContain("may or may not have had its effect");
  expect(results[2]).toContain("old has 3 rows");
});

test("a call that hangs ends at the server's timeout", async () => {
  const { results } = await callThrough(testServer({ timeout_s: 0.1 }), callsTo("hang"));
  expect(results[0]).toContain("no result within 0.1 s. It may still have had its effect");
});

test.each([
  ["is missing", { command: "./no-such-program" }],
  ["exits at once", { command: process.execPath, args: ["-e", ""] }],
])("a server whose program %s is named in the error", async (_, db) => {
  await expect(callThrough(db, [])).rejects.toThrow(/MCP server db could not be used.*by hand/);
});

test("the published filesystem server works, and only its writes need approval", async () => {
  const folder = realpathSync(scratchFolder());
  const program = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
  const path = join(folder, "note.txt");
  const { results, asked } = await callThrough({ command: process.execPath, args: [program, folder] }, [
    ["db__write_file", { path }],
    ["db__write_file", { path, content: "héllo" }],
    ["db__read_text_file", { path }],
    ["db__read_text_file", { path: join(folder, "missing.txt") }],
  ]);
  expect(asked).toEqual(["db__write_file"]);
  expect(results[0]).toMatch(/don't fit.*content/);
  expect([results[2], readFileSync(path, "utf8")]).toEqual(["héllo", "héllo"]);
  expect(results[3]).toContain("ENOENT");
});
