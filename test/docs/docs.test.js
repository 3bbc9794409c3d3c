import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { parseConfig } from "../../src/config/config.ts";
import { examplesIn, PAGES, proseOf, ROOT } from "../support/docs.js";
import { startGateway } from "../support/gateway.js";

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const leads = ({ file, anchor }) => existsSync(join(ROOT, file)) && (!anchor || anchorsOf(file).includes(anchor));
  expect(linksOf(page).filter((link) => !leads(link))).toEqual([]);
});

test("the README links to every page", () => {
  const linked = linksOf("README.md").map(({ file }) => file);
  expect(PAGES.filter((page) => page.startsWith("docs") && !linked.includes(page))).toEqual([]);
});

test("the HTTP API's page lists exactly the endpoints that are served", async () => {
  const served = [];
  const watch = ({ fastify }) =>
    fastify.addHook("onRoute", ({ method, url }) => {
      for (const each of [method].flat()) served.push(`${each} ${url.replace(/:\w+/, ":id")}`);
    });
  subscribe("fastify.initialization", watch);
  onTestFinished(() => unsubscribe("fastify.initialization", watch));
  await startGateway();
  const listed = proseOf("docs/http-api.md").match(/(?<=`)[A-Z]+ \/[^`]*(?=`)/g);
  // The console's files are not endpoints.
  expect(listed.sort()).toEqual(served.filter((endpoint) => !/^HEAD|\.\w+$/.test(endpoint)).sort());
});

test("the defaults on the configuration page are the real ones", () => {
  const { code } = examplesIn("yaml").find(({ place }) => place.startsWith("docs/configuration.md"));
  expect(parseConfig(parse(code))).toEqual(parseConfig({}));
});
