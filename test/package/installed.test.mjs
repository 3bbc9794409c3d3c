import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { createConferee } from "conferee";
import { startScriptedProvider } from "conferee/testing";

test("conferee serve answers on the demo models, serves the console, and sends spans", async (t) => {
  const collector = createServer().listen(0, "127.0.0.1").unref();
  await once(collector, "listening");
  const spans = once(collector, "request").then(([request, response]) => text(request).finally(() => response.end()));
  const server = spawn("node_modules/.bin/conferee", ["serve", "--port", "0"], {
    env: { ...process.env, OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}` },
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => server.kill());
  const [url] = /http:\S+/.exec(await once(server.stdout, "data"));
  const body = JSON.stringify({
    model: "demo/executor",
    input: "Hello",
    tools: [{ type: "conferee:advisor", model: "demo/advisor" }],
  });
  const { output } = await (await fetch(`${url}/v1/responses`, { method: "POST", body })).json();
  assert.match(output[1].advice, /demo\/advisor is a script/);
  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text());
  assert.equal((await fetch(new URL(script, url))).status, 200);
  server.kill();
  assert.match(await spans, /gen_ai\.request\.model/);
});

test("the library consults through the scripted provider", async (t) => {
  const provider = await startScriptedProvider({ big: () => "Look first." });
  const conferee = createConferee({ providers: { own: provider.config("messages") } });
  t.after(() => conferee.close().then(provider.close));
  const { consultations } = await conferee.generate({
    model: "demo/executor",
    prompt: "Hello",
    advisors: [{ model: "own/big" }],
  });
  assert.equal(consultations[0].advice, "Look first.");
});

test("importing the library loads no server, cloud SDK or console code", () => {
  const hook = "export const load = (url, context, next) => (process._rawDebug(url), next(url, context));";
  const program = `(await import("node:module")).register(${JSON.stringify(`data:text/javascript,${hook}`)}); await import("conferee");`;
  const loaded = execFileSync("sh", ["-c", 'node --input-type=module -e "$0" 2>&1', program], { encoding: "utf8" });
  assert.match(loaded, /conferee\/dist\/library\/index\.js/);
  assert.doesNotMatch(loaded, /fastify|aws-sdk|smithy|google-auth|modelcontextprotocol|dist\/(server|console|cli)\//);
});
