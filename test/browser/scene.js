// A gateway that has been in use for a month, with scripted models.
import { vi } from "vitest";
import { on, planOf, startAgent, step, verdict } from "../support/runs.js";
import { advisorsIn, ask, bodyFor } from "../support/scripts.js";

const DAY_MS = 86_400_000;

const ADVICE = `1. Run EXPLAIN ANALYZE first: the filter on created_at probably scans the whole table.
2. Add an index on (customer_id, created_at), concurrently, so that writes go on.
3. Only then consider caching the report.`;

const PLAN = planOf(
  [
    step("peek", "orders_2024", { action: "Count the rows of last year's orders" }),
    step("copy", "orders_2024", { action: "Copy them to the archive", dependencies: [1] }),
    step("drop", "orders_2024", {
      action: "Drop the table",
      risk_level: "critical",
      reversible: false,
      dependencies: [2],
    }),
  ],
  {
    task_description: "Archive the 2024 orders, then drop their table.",
    potential_issues: ["A report may still read the table."],
  },
);

function scriptedModels() {
  let calls = 0;
  const usage = (size) => ({ input: size + ((++calls * 7919) % size), cacheRead: size * 3, output: size / 10 });
  return {
    small: (seen) =>
      advisorsIn(seen).length && !seen.results.length && seen.has("slow")
        ? {
            parts: ["Let me check my approach.", ask(seen, { prompt: "Should I cache the report, or fix the query?" })],
            usage: usage(20_000),
          }
        : { parts: ["I added the index, and the report now takes 40 ms."], usage: usage(20_000) },
    big: () => ({ parts: [ADVICE], usage: usage(6000) }),
    busy: () => ({ status: 503, message: "The model is overloaded." }),
    broken: () => ({ status: 400, message: "The model is not available in this region." }),
    reviewer: () => verdict({ lessons_learned: ["Check for dependent views before a drop."] }),
  };
}

const CHEAP = { price: { input: 1, output: 5, cache_read: 0.1 } };
const DEAR = { price: { input: 5, output: 25, cache_read: 0.5 } };

const CONFIG = {
  models: {
    small: CHEAP,
    doer: CHEAP,
    busy: CHEAP,
    broken: CHEAP,
    big: DEAR,
    planner: DEAR,
    reviewer: DEAR,
  },
  routes: {
    coder: { executor: "messages/small", advisors: [{ model: "chat/big" }], budget: { consultations: 20, usd: 2 } },
    support: {
      executor: "chat/small",
      advisors: [{ model: "messages/big" }],
      checkpoints: { before_tools: ["refund*"], stuck: 3 },
    },
    triage: { executor: "responses/busy", fallbacks: ["chat/small"] },
    legacy: { executor: "chat/broken", advisors: [] },
  },
};

async function passMonth(gateway, keys) {
  const now = Date.now;
  const clock = vi.spyOn(Date, "now");
  for (let ago = 29; ago >= 0; ago--) {
    clock.mockImplementation(() => now() - ago * DAY_MS);
    const turns = Array.from({ length: 4 + ((30 - ago) >> 3) + (ago % 7 < 2 ? 0 : 1) }, (_, index) => {
      const model =
        index === 2 && [3, 11, 12, 24].includes(ago)
          ? "legacy"
          : ["coder", "support", "coder", ago % 6 === 0 ? "triage" : "coder"][index % 4];
      const headers = { "x-api-key": keys[(ago + index) % keys.length] };
      const task = `Task ${ago}.${index}: ${index === 0 || (index === 5 && ago % 5 < 2) ? "the report is slow" : "rename a column"}`;
      return gateway.json("/v1/chat/completions", bodyFor("chat", { model }, task), { headers });
    });
    await Promise.all(turns);
  }
  clock.mockRestore();
}

/** Returns the gateway, and the path of each of its pages by name. */
export async function busyGateway() {
  const replies = [
    on("peek", "orders_2024"),
    on("copy", "orders_2024"),
    on("drop", "orders_2023"),
    "The orders are archived.",
  ];
  const { gateway, run, approve } = await startAgent({ plan: PLAN, replies, models: scriptedModels(), config: CONFIG });
  const done = await approve(await approve(await run("Archive last year's orders.")));
  await approve(await run("Free some space in the orders database."));
  await run("Archive the old orders and drop their table.");
  await gateway.admin("/keys", { name: "CI", models: ["coder"], budget_usd: 50, budget_period: "monthly", rpm: 60 });
  const people = [{ name: "ann@example.com", budget_usd: 20 }, { name: "support-bot" }];
  await passMonth(gateway, await Promise.all(people.map(async (key) => (await gateway.admin("/keys", key)).body.key)));
  const latest = async (filter) => (await gateway.admin(`/turns?${filter}`)).body.data[0];
  const [consulted, failed] = await Promise.all(["consulted=true", "status=error"].map(latest));
  const pages = {
    turn: `turns/${consulted.id}`,
    conversation: `turns?conversation=${consulted.conversation}`,
    "failed-turn": `turns/${failed.id}`,
    run: `runs/${done.id}`,
  };
  return { gateway, pages };
}
