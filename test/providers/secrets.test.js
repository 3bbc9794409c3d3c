import { expect, test } from "vitest";
import { workspace } from "../support/cli.js";
import { everythingStored } from "../support/database.js";
import { startGateway } from "../support/gateway.js";
import { bodyFor, PATHS } from "../support/scripts.js";

const SECRET = "s3cr3t-t0k3n";

test.each([
  ["its path", `/${SECRET}/v1`],
  ["its query", `/proxy/v1?tenant=a&code=${SECRET}%2B`],
])("a secret in %s stays out of an error that quotes the base URL", async (_, rest) => {
  const small = ({ path }) => ({
    status: 404,
    message: `Cannot POST ${path}, ${decodeURIComponent(path)} or ${encodeURIComponent(decodeURIComponent(path))}`,
  });
  const config = ({ url }) => ({ providers: { proxy: { dialect: "chat", base_url: url + rest } } });
  const gateway = await startGateway({ models: { small }, config });
  const { body } = await gateway.json(PATHS.chat, bodyFor("chat", { model: "proxy/small" }));
  expect(gateway.upstream.requests[0].path).toContain(SECRET);
  for (const text of [JSON.stringify(body), await everythingStored(gateway)]) {
    expect(text).toContain("Cannot POST");
    expect(text).not.toContain(SECRET);
  }
});

test.each([
  `providers:\n  mock: { api_key:${SECRET} }`,
  `providers: { api_key:${SECRET} }`,
  `providers:\n  mock:\n    headers: { authorization:Bearer ${SECRET} }`,
])("a secret with no space before it stays out of the config's error: %j", async (config) => {
  const { code, err } = await workspace(config).run("serve", "--port", "0");
  expect([code, err]).toEqual([1, expect.stringMatching(/line \d: providers.*:…/)]);
  expect(err).not.toContain(SECRET);
});

test("a short secret in a path stays out of an error page that escapes its slashes", async () => {
  const small = ({ path }) => ({ status: 404, message: `Cannot POST ${path.replaceAll("/", "&#x2F;")}` });
  const config = ({ url }) => ({ providers: { proxy: { dialect: "chat", base_url: `${url}/t/hunter2x9/v1` } } });
  const gateway = await startGateway({ models: { small }, config });
  const { body } = await gateway.json(PATHS.chat, bodyFor("chat", { model: "proxy/small" }));
  expect(body.error.message).toMatch(/Cannot POST \[redacted\]/);
});

test("a secret that YAML takes for an alias stays out of the config's error", async () => {
  const { err } = await workspace(`providers:\n  mock:\n    api_key: *${SECRET}`).run("serve", "--port", "0");
  expect(err).toContain("Unresolved alias");
  expect(err).not.toContain(SECRET);
});
