import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { catalogWithoutKeys } from "../../src/cli/gateway/routes-without-keys.ts";
import { findLogs } from "../../src/clients/logs/find-logs.ts";
import { parseConfig } from "../../src/config/config.ts";
import { resolveRoutes } from "../../src/config/routes.ts";
import { estimate } from "../../src/evaluate/estimate/estimate.ts";
import { BILLED, claudeLog, codexLog, jsonLines, START } from "../support/agent-logs.js";
import { workspace } from "../support/cli.js";
import { scratchFolder } from "../support/gateway.js";

const price = (input) => ({ price: { input, output: 5 * input, cache_read: input / 10, cache_write: 1.25 * input } });
const MODELS = { "anthropic/small": price(1), "anthropic/big": price(10), "claude-opus-5": price(10) };
/** What one reply costs on the small model. */
const ROUND = (100 + 200 * 1.25 + 5000 / 10 + 50 * 5) / 1e6;

function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content.lines ? jsonLines(content.lines) : content);
  }
  return folder;
}

async function estimated(files, { route, routes: others, since } = {}) {
  const pair = {
    executor: "anthropic/small",
    advisors: [{ model: "anthropic/big" }],
    checkpoints: { stuck: 2, done: true },
  };
  const written = Object.entries({ coder: route, ...others }).map(([name, fields]) => [name, { ...pair, ...fields }]);
  const config = parseConfig({ models: MODELS, routes: Object.fromEntries(written) });
  const catalog = catalogWithoutKeys(config);
  const routes = resolveRoutes(config, catalog);
  const found = findLogs([write(scratchFolder(), files)]);
  const result = await estimate({
    files: found.files,
    routes,
    compared: [...routes.values()],
    catalog,
    feeUsd: 0,
    since,
  });
  return { ...result, route: result.routes[0] };
}

/** A Zstandard frame whose blocks hold the text as it is. */
function zstdOf(text) {
  const [bytes, size] = [Buffer.from(text), 50_000];
  const pieces = [Buffer.from("28b52ffd0038", "hex")];
  for (let at = 0; at < bytes.length; at += size) {
    const [block, header] = [bytes.subarray(at, at + size), Buffer.alloc(3)];
    header.writeUIntLE(block.length * 8 + Number(at + size >= bytes.length), 0, 3);
    pieces.push(header, block);
  }
  return Buffer.concat(pieces);
}

const times = (count) => Object.fromEntries(Object.entries(BILLED).map(([name, tokens]) => [name, tokens * count]));
const oneTask = (options) => claudeLog(options).say("Fix it.").edit().answer();

describe("totals", () => {
  test("count each of very many calls that have no reply between them once", async () => {
    const log = codexLog().say("Go.");
    for (let call = 0; call < 60_000; call++)
      log.add("token_usage_record", { response_id: `resp_${call % 50_000}`, usage: { output_tokens: 2 } });
    expect(await estimated({ "a.jsonl": log })).toMatchObject({ turns: 50_000, tokens: { output: 100_000 } });
  });

  test("count a reply once, at its final usage, and price it at its own model's rates and the route's", async () => {
    const result = await estimated({ "a.jsonl": oneTask() });
    expect(result).toMatchObject({ sessions: 1, turns: 2, tokens: times(2), cost_complete: true, skipped_lines: 0 });
    expect(result.cost_usd).toBeCloseTo(20 * ROUND, 9);
    expect(result.route.cost_usd - result.route.advisor_cost_usd).toBeCloseTo(2 * ROUND, 9);
  });

  test.each(["a.jsonl", "z.jsonl"])("count what a fork copied, and its review, once (%s)", async (name) => {
    const [parent, fork] = [oneTask(), claudeLog()];
    fork.lines.push(...parent.lines.map((line) => ({ ...line, sessionId: fork.session })));
    const result = await estimated({ "m.jsonl": parent, [name]: fork.say("Why?").answer() });
    expect(result).toMatchObject({ turns: 3, tokens: times(3), route: { consultations: 1 } });
  });

  test("take the larger usage where a copy was made in the middle of a reply", async () => {
    const log = oneTask();
    expect(await estimated({ "a.jsonl": jsonLines(log.lines.slice(0, 2)), "b.jsonl": log })).toMatchObject({
      turns: 2,
      tokens: times(2),
    });
  });

  test("put a subagent in its parent's session, where it has no review of its own", async () => {
    const parent = oneTask();
    const result = await estimated({
      "a.jsonl": parent,
      "a/subagents/b.jsonl": oneTask({ session: parent.session, isSidechain: true }),
    });
    expect(result).toMatchObject({ sessions: 1, turns: 4, route: { consultations: 1 } });
  });

  test("bill an advisor that the agent's provider ran, apart from the agent's own tokens", async () => {
    const log = oneTask();
    log.lines.at(-1).message.usage.iterations = [
      { type: "advisor_message", model: "claude-opus-5", input_tokens: 1000 },
    ];
    const result = await estimated({ "a.jsonl": log });
    expect(result.tokens).toEqual(times(2));
    expect(result.cost_usd).toBeCloseTo(20 * ROUND + 0.01, 9);
  });

  test.each([true, false])("count each of Codex's calls once, less its cached input (records: %s)", async (records) => {
    const parent = codexLog({ records }).say("Fix it.").step("touch a").answer();
    const fork = codexLog({ records, meta: { forked_from_id: parent.session } });
    fork.lines.push(...parent.lines);
    const other = codexLog({ records }).say("Hello.").answer();
    expect(await estimated({ "a.jsonl": parent, "b.jsonl": fork, "c.jsonl": other })).toMatchObject({
      sessions: 2,
      turns: 3,
      tokens: { input: 600, cache_write: 0, cache_read: 2400, output: 150 },
      route: { consultations: 1 },
    });
  });

  test("leave out what is before the first day, and the advice on it", async () => {
    const log = oneTask().wait(86_400_000).say("Again.").edit("y").edit("z").answer();
    expect(await estimated({ "a.jsonl": log }, { since: START + 3_600_000 })).toMatchObject({
      turns: 3,
      route: { consultations: 1 },
    });
  });

  test.each([true, false])("leave out old calls that a fork copied under a new time (records: %s)", async (records) => {
    const parent = codexLog({ records }).say("Fix it.").step("touch a").answer();
    const fork = codexLog({ records, meta: { forked_from_id: parent.session } });
    const since = START + 86_400_000;
    const earlier = jsonLines(parent.lines);
    const lines = [...fork.lines, ...parent.say("Why?").answer().lines];
    const copied = lines.map((line) => ({ ...line, timestamp: new Date(since).toISOString() }));
    expect(await estimated({ "a.jsonl": earlier, "b.jsonl": jsonLines(copied) }, { since })).toMatchObject({
      sessions: 1,
      turns: 1,
      route: { consultations: 0 },
    });
  });

  test("don't take an unknown price for nothing", async () => {
    const result = await estimated(
      { "a.jsonl": oneTask({ model: "mystery" }) },
      { route: { executor: "anthropic/unlisted" } },
    );
    expect(result).toMatchObject({ cost_complete: false, models: [{ cost_usd: null }], route: { cost_usd: null } });
  });
});

describe("a route's advice", () => {
  const troubled = () =>
    claudeLog().say("Fix it.").fail("cat a").fail("cat b").fail("cat c").edit().answer().say("Why?").answer();

  test("follows each route's own checkpoints and budget", async () => {
    const routes = { unchecked: { checkpoints: {} }, thrifty: { budget: { per_task: { consultations: 1 } } } };
    const result = await estimated({ "a.jsonl": troubled().say("More.").edit().answer() }, { routes });
    expect(result.routes.map((each) => [each.consultations, each.refused_consultations])).toEqual([
      [3, 0],
      [0, 0],
      [2, 1],
    ]);
  });

  test("reads its cache only when the last consultation was minutes ago", async () => {
    const costAfter = async (pause) => {
      const log = claudeLog()
        .say("Keep to these rules. ".repeat(500))
        .answer()
        .say("Fix it.")
        .fail("cat a")
        .fail("cat b")
        .edit()
        .wait(pause)
        .answer();
      return (await estimated({ "a.jsonl": log })).route.advisor_cost_usd;
    };
    expect(await costAfter(60_000)).toBeLessThan(0.8 * (await costAfter(600_000)));
  });

  test("includes the rounds that the advisor's model takes, and the cache that changing hands loses", async () => {
    const { route } = await estimated(
      { "a.jsonl": oneTask() },
      { route: { checkpoints: {}, handover: { plan_first: true } } },
    );
    expect(route.advisor_cost_usd).toBeCloseTo(10 * ROUND, 9);
    expect(route.cost_usd).toBeCloseTo(11 * ROUND + (5000 * 1.15) / 1e6, 9);
  });
});

describe("logs as people have them", () => {
  const clean = jsonLines(oneTask().lines);
  test.each(
    [
      ["CRLF, a byte order mark and empty lines", `\ufeff${clean.replaceAll("\n", "\r\n\r\n")}`, 0],
      ["no last newline", clean.trimEnd(), 0],
      ["a cut last line", clean + clean.slice(0, 40), 1],
      ["lines of other kinds", `null\n[1]\n{"type":"new"}\n{"type":"user"}\n\0\0\n${clean}`, 5],
      ["a line too long to read", `"${"x".repeat(42_000_000)}"\n${clean}`, 1],
    ].map(([name, ...rest]) => [name, () => rest]),
  )("%s", async (_name, given) => {
    const [text, skipped_lines] = given();
    expect(await estimated({ "a.jsonl": text })).toMatchObject({
      tokens: times(2),
      skipped_lines,
      route: { consultations: 1 },
    });
  });

  test("a line of megabytes, with characters that straddle chunks", async () => {
    const log = claudeLog().say("Fix it.").edit("é語".repeat(600_000)).answer();
    expect(await estimated({ "a.jsonl": log })).toMatchObject({ tokens: times(2), skipped_lines: 0 });
  });

  test("a session that is never compacted has each change reviewed once", async () => {
    const log = claudeLog();
    for (let task = 0; task < 150; task += 1) log.say("Fix it.").edit().say("And this.").answer();
    expect(await estimated({ "a.jsonl": log })).toMatchObject({ turns: 300, route: { consultations: 150 } });
  });

  test("a compressed one is read, and a damaged one is named", async () => {
    const result = await estimated({ "a.jsonl.gz": gzipSync(clean), "b.jsonl.gz": "not compressed" });
    expect(result).toMatchObject({
      turns: 2,
      unreadable: [{ path: expect.stringContaining("b.jsonl.gz"), reason: "incorrect header check" }],
    });
  });

  test("one in Zstandard is read, as far as it is whole", async () => {
    const long = zstdOf(jsonLines(oneTask().edit("é語".repeat(100_000)).lines));
    expect(await estimated({ "a.jsonl.zst": long })).toMatchObject({ turns: 3, skipped_lines: 0, unreadable: [] });
    expect(
      await estimated({ "a.jsonl.zst": long.subarray(0, -9), "b.jsonl.zst": "not compressed at all" }),
    ).toMatchObject({
      turns: 3,
      unreadable: [{ reason: "unexpected EOF" }, { reason: "invalid zstd data" }],
    });
  });

  test("a compressed one whose name is in capitals", async () =>
    expect(await estimated({ "A.JSONL.GZ": gzipSync(jsonLines(oneTask().lines)) })).toMatchObject({ turns: 2 }));

  test("links are followed, but never twice or in circles", () => {
    const [folder, elsewhere] = [
      write(scratchFolder(), { "a.jsonl": clean }),
      write(scratchFolder(), { "b.jsonl": clean }),
    ];
    const links = {
      loop: folder,
      more: elsewhere,
      "same.jsonl": join(folder, "a.jsonl"),
      "dead.jsonl": join(folder, "gone"),
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
    const { files, unreadable } = findLogs([folder]);
    expect(files.map(({ path }) => path)).toEqual([join(folder, "a.jsonl"), join(folder, "more", "b.jsonl")]);
    expect(unreadable).toEqual([{ path: join(folder, "dead.jsonl"), reason: "no such file or directory" }]);
  });
});

describe("the command", () => {
  test("with no key and no config, finds both agents' logs, compares the starter pairs and writes nothing", async () => {
    const { folder, run } = workspace();
    write(folder, {
      ".claude/projects/p/a.jsonl": oneTask(),
      ".codex/sessions/2027/b.jsonl": codexLog().say("Hello.").answer(),
    });
    const { code, out } = await run("estimate");
    expect(code).toBe(0);
    expect(out).toMatch(
      /2 sessions with 3 model calls.*claude-opus-5.*gpt-5\.5.*anthropic.*openai.*nothing about quality/s,
    );
    expect(readdirSync(folder).sort()).toEqual([".claude", ".codex"]);
  });

  test("prices a config's routes without the variables that its providers need", async () => {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: a config's variable
    const providers = { up: { dialect: "chat", base_url: "${UP_URL}", api_key: "${UP_KEY}" } };
    const routes = {
      coder: { executor: "up/small", advisors: [{ model: "openai/gpt-5.5" }], checkpoints: { done: true } },
    };
    const { folder, run } = workspace({ providers, routes, models: { "up/small": price(1) }, data_dir: "data" });
    const { out } = await run("estimate", write(join(folder, "logs"), { "a.jsonl": oneTask() }), "--json");
    expect(JSON.parse(out).routes).toMatchObject([{ route: "coder", consultations: 1 }]);
    expect(existsSync(join(folder, "data"))).toBe(false);
  });

  test("says where it looked when there are no logs", async () => {
    const { folder, run } = workspace(undefined, { CODEX_HOME: "elsewhere" });
    const { code, err } = await run("estimate");
    expect(code).toBe(1);
    for (const place of [join(folder, ".claude", "projects"), join("elsewhere", "sessions")])
      expect(err).toContain(place);
  });
});

test("the table names each model's provider, unless the route is named for it", async () => {
  const logs = write(scratchFolder(), { "a.jsonl": oneTask() });
  const routes = { coder: { executor: "demo/executor", advisors: [{ model: "demo/advisor" }] } };
  expect((await workspace({ routes }).run("estimate", logs)).out).toMatch(
    /coder +│ demo\/executor,.*\n.*demo\/advisor/,
  );
  const { out } = await workspace().run("estimate", logs);
  expect(out).toMatch(/anthropic +│ claude-/);
});

test("one model without a price leaves the saving as a lower bound", async () => {
  const logs = write(scratchFolder(), { "a.jsonl": oneTask(), "b.jsonl": oneTask({ model: "mystery" }) });
  const { run } = workspace({ models: MODELS, routes: { coder: { executor: "anthropic/small" } } });
  expect((await run("estimate", logs)).out).toMatch(/ 80%\+ .*price of mystery is unknown/s);
});

test("a cloud's id gets that cloud's price or its maker's, and any name gets the config's", async () => {
  const sonnet = "anthropic.claude-sonnet-4-5-20250929-v1:0";
  const profile = "arn:aws:bedrock:us-east-1:1:application-inference-profile/a1";
  const inputPrices = {
    [`global.${sonnet}`]: 3,
    [`us.${sonnet}`]: 3.3,
    [`arn:aws:bedrock:us-east-1:1:inference-profile/us.${sonnet}`]: 3.3,
    "claude-opus-4@20250514": 15,
    "eu.anthropic.claude-unlisted-v1:0": 7,
    "claude-unlisted@default": 7,
    [profile]: 8,
    "local-coder": 9,
  };
  const logs = Object.keys(inputPrices).map((model, index) => [`${index}.jsonl`, oneTask({ model })]);
  const models = { "claude-unlisted": price(7), [`bedrock/${profile}`]: price(8), "local-coder": price(9) };
  const { out } = await workspace({ models }).run(
    "estimate",
    write(scratchFolder(), Object.fromEntries(logs)),
    "--json",
  );
  const found = JSON.parse(out).models.map(({ model, cost_usd }) => [model, +(cost_usd / (2 * ROUND)).toFixed(6)]);
  expect(Object.fromEntries(found)).toEqual(inputPrices);
});
