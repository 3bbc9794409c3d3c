import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startServer } from "../model/server.mjs";
import { ADDRESS, examplesIn } from "../support/docs.js";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
/** What the demo executor says once advice has reached it. */
const ADVISED = /The advisor gave me three steps/g;

const examples = examplesIn("python");

let gateway;

before(async () => {
  const args = ({ port }) => [CLI, "serve", "--port", port];
  gateway = await startServer({ command: process.execPath, args, health: "/healthz" });
});

after(() => gateway?.stop());

for (const sdk of ["anthropic", "openai"]) {
  test(`the docs have an example for ${sdk}`, () => {
    assert.ok(examples.some(({ code }) => new RegExp(`^(from|import) ${sdk}\\b`, "m").test(code)));
  });
}

for (const { code, place } of examples) {
  test(`the example at ${place} gets advice in both of its turns`, async () => {
    assert.ok(code.includes(ADDRESS), `it does not use ${ADDRESS}`);
    const args = ["-c", code.replaceAll(ADDRESS, gateway.url)];
    const options = { env: {}, timeout: 120_000 };
    const { stdout, stderr } = await promisify(execFile)(process.env.CONFEREE_TEST_PYTHON, args, options);
    assert.equal(stdout.match(ADVISED)?.length, 2, stdout);
    assert.equal(stderr, "");
  });
}
