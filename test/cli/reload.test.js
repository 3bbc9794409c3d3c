import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CLI, until, workspace } from "../support/cli.js";

const withRoute = (name, executor = "demo/executor") => JSON.stringify({ routes: { [name]: { executor } } });

test("conferee reload takes up a good config, and says why it keeps it over a bad one", async () => {
  const { serve, run, folder } = workspace(withRoute("old"));
  const { url } = await serve();
  function reload(config) {
    writeFileSync(join(folder, "conferee.yaml"), config);
    return run("reload", "--url", url);
  }
  expect((await reload(withRoute("new"))).code).toBe(0);
  for (const [config, reason] of [
    [withRoute("bad", "nowhere/big"), /Not reloaded.*line 1: routes.bad.executor/],
    ["routes: [", /Not reloaded.*not valid YAML/],
    ["data_dir: ./moved", /Not reloaded.*new data_dir, which needs a restart/],
  ])
    expect(await reload(config)).toMatchObject({ code: 1, err: expect.stringMatching(reason) });
  const { data } = await (await fetch(`${url}/v1/models`)).json();
  expect(data.map(({ id }) => id)).toContain("new");
});

test("reload and console take the address that OpenAI's clients are given", async () => {
  const { serve, run } = workspace(withRoute("old"));
  const { url } = await serve();
  expect((await run("reload", "--url", `${url}/v1`)).code).toBe(0);
  expect((await run("console", "--url", `${url}/v1/`)).out).toContain(`${url}/#code=`);
});

test("a refused reload says that the folder has no config, only if it has none", async () => {
  const { url } = await workspace(withRoute("old")).serve();
  const { code, err } = await workspace().run("reload", "--url", url);
  expect({ code, err }).toEqual({ code: 1, err: expect.stringMatching(/no conferee.yaml in this folder.*--config/) });
  const other = await workspace(withRoute("other")).run("reload", "--url", url);
  expect(other.err).toContain("admin token was refused");
  expect(other.err).not.toContain("this folder");
});

test("a signal that ends npm start ends the gateway too", async () => {
  const { folder, launch } = workspace();
  const { start } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url))).scripts;
  const scripts = { start: start.replace("dist/cli/main.js", CLI) };
  writeFileSync(join(folder, "package.json"), JSON.stringify({ scripts }));
  const npm = launch("npm", ["start", "--no-update-notifier", "--", "--port", "0"]);
  const [, pid] = await until(() => /kill -HUP (\d+)/.exec(npm.out));
  let ended = false;
  onTestFinished(() => void (ended || process.kill(Number(pid), "SIGKILL")));
  // The gateway holds npm's output open for as long as it lives.
  npm.exited.then(() => (ended = true));
  npm.child.kill("SIGHUP");
  await until(() => ended);
  expect(npm.err).toContain("conferee reload");
});
