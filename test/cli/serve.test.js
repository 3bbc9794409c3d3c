import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until, workspace } from "../support/cli.js";
import { providersOf, startUpstream } from "../support/gateway.js";
import { advisor, bodyFor } from "../support/scripts.js";

const post = (url, body) => fetch(`${url}/v1/chat/completions`, { method: "POST", body: JSON.stringify(body) });

test("with no config and no key, the curl that it prints and the README's both get advice", async () => {
  const { url, out } = await workspace().serve();
  for (const text of [out, readFileSync("README.md", "utf8")]) {
    const [, body] = /curl \S+\/v1\/chat\/completions .*-d '([^']+)'/.exec(text);
    const [{ message }] = (await (await post(url, JSON.parse(body))).json()).choices;
    expect(message.content).toContain("demo/executor is a script");
    expect(message.consultations[0].advice).toContain("demo/advisor is a script");
  }
});

test("the manual's first route is a valid config, and the welcome names it and its provider but not the key", async () => {
  const [, config] = /```yaml\n([^`]+)```/.exec(readFileSync("docs/tutorial.md", "utf8"));
  const { out } = await workspace(config, { ANTHROPIC_API_KEY: "not-a-real-key" }).serve();
  expect(out).toMatch(/Providers +anthropic\n +Routes +coder/);
  expect(out).not.toContain("not-a-real-key");
});

test("the welcome names the config file that was loaded, or says that there is none", async () => {
  const { out } = await workspace({ routes: {} }).serve();
  expect(out).toMatch(/Config +\/.+\/conferee\.yaml\n/);
  expect(out).not.toContain("write");
  expect((await workspace().serve()).out).toMatch(/Config +none in this folder.*conferee init/);
});

test("the commands in the welcome reach this gateway, whatever its config and port", async () => {
  const { folder, run, start } = workspace();
  writeFileSync(join(folder, "team.yaml"), "data_dir: ./team");
  await run("keys", "create", "first", "--config", "team.yaml");
  const server = start("serve", "--config", "team.yaml", "--port", "0");
  await until(() => server.out.includes("curl"));
  const [url] = /http:\S+/.exec(server.out);
  const commands = server.out.match(/(?<=conferee )[^,)\n]+/g).map((line) => line.replaceAll("'", "").split(" "));
  const ofThisGateway = expect.arrayContaining(["--url", url]);
  expect(commands).toEqual([expect.arrayContaining(["keys"]), ofThisGateway, ofThisGateway]);
  const [key, link, reload] = await Promise.all(commands.map((words) => run(...words)));
  const models = await fetch(`${url}/v1/models`, { headers: { "x-api-key": key.out.trim() } });
  expect([models.status, reload.code, link.out]).toEqual([200, 0, expect.stringContaining(url)]);
});

test("a port in use is named, with the way out", async () => {
  const { serve, run } = workspace();
  const { port } = new URL((await serve()).url);
  expect(await run("serve", "--port", port)).toMatchObject({ code: 1, err: expect.stringMatching(/in use.*--port/) });
});

test("a provider that points back at the gateway stops the start", async () => {
  const { run } = workspace(undefined, { ANTHROPIC_API_KEY: "k", ANTHROPIC_BASE_URL: "http://127.0.0.1:4141" });
  expect(await run("serve")).toMatchObject({ code: 1, err: expect.stringContaining("own address") });
});

test("SIGTERM lets a turn finish, and failures are logged without content", async () => {
  const upstream = await startUpstream({
    big: () => ({ status: 400, message: "can't read: private words", wait: 200 }),
  });
  const server = await workspace({ providers: providersOf(upstream) }).serve();
  const answering = post(server.url, bodyFor("chat", { model: "chat/small", tools: [advisor({ model: "chat/big" })] }));
  await until(() => upstream.requestsTo("big").length);
  server.child.kill("SIGTERM");
  expect((await (await answering).json()).choices[0].message.content).toContain("Answer.");
  const { code, err } = await server.exited;
  expect(code).toBe(0);
  expect(JSON.parse(err).failed_attempts).toEqual([{ model: "chat/big", code: "invalid_request", status: 400 }]);
  expect(err).not.toContain("private words");
});
