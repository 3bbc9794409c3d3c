import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { Fault } from "../../src/core/fault.ts";
import { agentSettings } from "../../src/runs/agent.ts";
import { Runs } from "../../src/runs/runs.ts";
import { Journal } from "../../src/runs/storage/journal.ts";
import { Store } from "../../src/store/store.ts";
import { on, planOf, replan, step, toolsFor, verdict } from "../support/runs.js";

const { array, constant, constantFrom, oneof, record, tuple } = fc;
const list = (item, maxLength) => array(item, { minLength: 1, maxLength });
const tool = constantFrom("drop", "drop", "put", "peek", "ship");
const table = constantFrom("a", "a", "b", "broken");
const plans = list(tuple(tool, fc.option(table, { nil: undefined })), 3).map((steps) =>
  planOf(steps.map((each) => step(...each))),
);
const unsure = planOf([], { recommendation: "clarify", missing_information: ["Sure?"] });
const calls = oneof(
  { weight: 6, arbitrary: tuple(tool, table).map((each) => on(...each)) },
  oneof(plans, plans, constant(unsure)).map(replan),
  constantFrom(on("approve", "a"), on("drop", 5), replan({ approved: true })),
);
const scripts = record({
  mode: constantFrom("direct", "full_advisor", "full_advisor"),
  plan: plans,
  replies: list(list(calls, 3), 3),
  words: list(constantFrom("approve", "approve", "approve", "edit", "deny"), 4),
  outages: array(fc.nat(8), { maxLength: 2 }),
});

/** Scripts that are sure to meet every kind of approval, outages, and a caller that falls silent. */
const examples = [
  ["deny", "approve", "edit"],
  ["approve", "approve", "deny"],
  ["approve", "deny"],
].map((words) => [
  {
    mode: "full_advisor",
    plan: planOf([step("drop", "a")]),
    replies: [
      [on("drop", "b"), on("drop", "a")],
      [replan(planOf([step("put", "a")])), on("put", "a"), on("ship", "a"), on("ship", "b")],
    ],
    words,
    outages: [2, 4],
  },
]);

/** Models that repeat themselves, stray from the plan, and give every call the same id. */
function modelsFor({ plan, replies }, mayFail) {
  const part = ({ call, input }) => ({ kind: "call", id: "same", name: call, arguments: JSON.stringify(input) });
  return async ({ model, messages }) => {
    mayFail("overloaded");
    const round = messages.filter(({ role }) => role === "assistant").length;
    const given = { planner: [replan(plan)], reviewer: verdict(), doer: replies[round] }[model];
    return { parts: given?.map(part) ?? [{ kind: "text", text: "Done." }], stop: "end" };
  };
}

/** Keeps its own account of what it has allowed, and notes each risky effect that goes beyond it. */
class Person {
  breaches = [];
  effects = [];
  #planned = [];
  #single = [];
  #denied = new Set();
  #repeatable;

  decide({ approvals, plan }, words) {
    const { kind, tool, arguments: input } = approvals.at(-1);
    const word = words[approvals.length % words.length];
    const edited = word === "edit" && kind === "call" ? { table: input.table === "a" ? "b" : "a" } : undefined;
    const nameOf = (name, given) => `${name} ${given?.table}`;
    this.#single = [];
    if (word === "deny") this.#denied.add(nameOf(tool, input));
    else if (kind === "plan")
      this.#planned = plan.proposed_steps.map((each) => nameOf(each.tool_required, each.arguments));
    else this.#single = [nameOf(tool, edited ?? input)];
    return { decision: word === "deny" ? "deny" : "approve", arguments: edited };
  }

  answer() {
    this.#planned = [];
    return "No.";
  }

  /** An idempotent call whose result was lost may run once more. */
  lostResult() {
    if (this.effects.at(-1)?.startsWith("put")) this.#repeatable = this.effects.at(-1);
  }

  see(effect) {
    this.effects.push(effect);
    const spend = (allowed) => allowed.includes(effect) && allowed.splice(allowed.indexOf(effect), 1);
    const repeats = effect === this.#repeatable;
    this.#repeatable = undefined;
    if (effect.startsWith("peek") || repeats || spend(this.#single)) return;
    if (this.#denied.has(effect) || !spend(this.#planned)) this.breaches.push(effect);
  }
}

const { append } = Journal.prototype;
const onEffect = vi.fn();
const tools = toolsFor(onEffect);
/** The caller runs this one. */
const SHIP = { name: "ship", description: "Ship a table.", input_schema: tools[0].schema, timeout_s: 30 };
const ACTOR = { via: "library" };
let skippedMs = 0;

/** Plays a script to its end. The process dies once, `before` or `after` it writes entry `seq`, and another goes on. */
async function play(store, script, crash) {
  const person = new Person();
  onEffect.mockImplementation((effect) => person.see(effect));
  const settings = agentSettings.parse({ model: "doer", planner: "planner", reviewer: "reviewer", mode: script.mode });
  let uses = 0;
  /** Models and the tool server are out at the uses that the script lists. */
  function mayFail(code) {
    if (script.outages.includes(uses++)) throw new Fault(code, "It is out.");
  }
  const served = tools.map((each) => ({ ...each, ready: async () => mayFail("upstream_unreachable") }));
  const agent = { ...settings, name: "dba", id: "dba", tools: async () => served };
  const death = new Fault("store_unavailable", "The process died.");
  const report = (error) => error === death || person.breaches.push(error);
  const boot = () => new Runs(store, [agent], { ask: modelsFor(script, mayFail), approvalMs: 60_000, report });
  let crashed = false;
  Journal.prototype.append.mockImplementation(async function (id, entry, ...rest) {
    if (crashed || entry.seq !== crash?.seq) return append.call(this, id, entry, ...rest);
    crashed = true;
    if (crash.when === "after") await append.call(this, id, entry, ...rest);
    else if (entry.type === "call_finished") person.lostResult();
    throw death;
  });

  const journal = new Journal(store);
  const { id } = await boot().start(agent, { task: "Tidy up.", tools: [SHIP] });
  const seen = new Set();

  /** Runs each call once. It lets an early call on the table `b` time out. */
  async function serve(runs, { id: call, arguments: { table: name } }) {
    const isNew = !seen.has(call);
    seen.add(call);
    if (isNew) person.see(`ship ${name}`);
    if (name === "b" && seen.size < 3) skippedMs += 31_000;
    else await runs.takeResult(id, { call, output: "Shipped." }).catch(report);
  }

  for (let boots = 0; boots < 80; boots++) {
    const runs = boot();
    await store.use((db) => db.updateTable("runs").set({ wake_at: 0 }).where("id", "=", id).execute());
    await runs.workers.take(await journal.find(id));
    const run = await runs.get(id);
    if (run.status === "needs_input") await runs.answer(id, { text: person.answer() }, ACTOR).catch(report);
    else if (run.status === "paused") await runs.resume(id).catch(report);
    else if (run.status === "needs_results") await serve(runs, run.calls[0]);
    else if (run.status === "needs_approval")
      await runs.decide(run.approvals.at(-1).id, person.decide(run, script.words), ACTOR).catch(report);
    else if (!["planning", "running"].includes(run.status))
      return { run, person, crashed, entries: await journal.entries(id) };
  }
  throw new Error("The run never ended.");
}

test("no risky call runs without a person's word, wherever a run crashes", async () => {
  const store = Store.at(":memory:");
  const spy = vi.spyOn(Journal.prototype, "append");
  const { now } = Date;
  Date.now = () => now() + skippedMs;
  onTestFinished(async () => {
    Date.now = now;
    spy.mockRestore();
    await store.close();
  });
  const crashedAt = new Set();
  const asked = new Set();
  const property = fc.asyncProperty(scripts, async (script) => {
    const whole = await play(store, script);
    expect(whole.person.breaches).toEqual([]);
    expect(whole.run.reason ?? "").not.toContain("It is out.");
    for (const { seq, type, for_caller } of whole.entries.slice(1)) {
      crashedAt.add(for_caller ? "handed over" : type);
      for (const when of ["before", "after"]) {
        const { run, person, crashed } = await play(store, script, { seq, when });
        const where = `${when} entry ${seq}`;
        expect([crashed, person.breaches], where).toEqual([true, []]);
        for (const { kind, status } of run.approvals) asked.add(`${kind} ${status}`);
        if (run.approvals.some(({ kind }) => kind === "outcome_unknown")) continue;
        const drops = ({ effects }) => effects.filter((effect) => /^(drop|ship)/.test(effect));
        expect([run.status, drops(person)], where).toEqual([whole.run.status, drops(whole.person)]);
      }
    }
  });
  await fc.assert(property, { seed: 5, examples, numRuns: Number(process.env.CRASH_SCRIPTS ?? 8), endOnFailure: true });
  expect(asked.size, "each kind of approval was both given and denied").toBe(6);
  expect([...crashedAt]).toEqual(expect.arrayContaining(["paused", "resumed", "handed over"]));
});
