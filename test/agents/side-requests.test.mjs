import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AGENTS } from "./agents.mjs";
import { ADVICE, CONTEXT, startRig } from "./rig.mjs";

const SUMMARY = "<summary>Three files were read.</summary>";
const ASKS_FOR_SUMMARY = /^(CRITICAL: Respond with TEXT ONLY|You are .*(COMPACTION|summarization agent))/;

const compacts = ({ parts }) => parts.some(({ text }) => ASKS_FOR_SUMMARY.test(text));

/** Each reads files until its context is nearly the size that `conferee setup` gave it. */
async function compactsWithoutAdvice(t, agent, adapt = (rig) => rig) {
  let [reads, tempted] = [0, false];
  function small(seen) {
    const housekeeping = compacts(seen) || !seen.tools.length;
    if (housekeeping && seen.tools.includes("advisor") && !tempted) {
      tempted = true;
      return [{ call: "advisor" }];
    }
    if (housekeeping) return SUMMARY;
    if (seen.has("Three files were read.") || reads === 3) return "Done.";
    reads += 1;
    return { parts: [agent.read(rig.work, `${reads}.txt`)], usage: { input: reads < 3 ? 20_000 : CONTEXT - 2000 } };
  }
  const rig = await startRig(t, { dialect: "chat", small, checkpoints: { done: true } });
  for (const name of ["1.txt", "2.txt", "3.txt"]) writeFileSync(join(rig.work, name), name);

  assert.match(await agent.say(adapt(rig), "Read the files."), /Done\./);
  const requests = rig.upstream.requestsTo("small");
  assert.ok(requests.some(compacts), "it compacts");
  assert.ok(requests.at(-1).has("Three files were read."), "it goes on from the summary");
  assert.ok(requests.at(-1).tools.includes("advisor"), "it has its advisor again");
  const consulted = (await rig.turns()).flatMap((turn) => turn.consultations.filter((each) => each.dispatched));
  assert.deepEqual(
    consulted.map(({ trigger }) => trigger),
    ["done"],
    "only the finished work is reviewed",
  );
  const advisorAlone = requests.filter(({ tools }) => tools.length === 1);
  assert.deepEqual(advisorAlone, [], "a request without tools is not offered the advisor");
}

for (const name of ["Claude Code", "Codex", "opencode"])
  test(`${name} compacts at the executor's context size, and spends no advice on housekeeping`, (t) =>
    compactsWithoutAdvice(t, AGENTS[name]));

for (const name of ["Claude Code", "Codex", "opencode"])
  test(`${name} has the advice again after it compacts in the middle of a task`, async (t) => {
    const agent = AGENTS[name];
    let steps = 0;
    function small(seen) {
      if (compacts(seen) || !seen.tools.length) return SUMMARY;
      steps += 1;
      if (steps === 1) return [{ call: "advisor" }];
      if (steps === 7) return "Done.";
      return { parts: [agent.read(rig.work, `${steps}.txt`)], usage: { input: steps === 4 ? CONTEXT - 2000 : 20_000 } };
    }
    const rig = await startRig(t, { dialect: "chat", small });
    for (const step of [2, 3, 4, 5, 6]) writeFileSync(join(rig.work, `${step}.txt`), "Some words.");

    await agent.say(rig, "Read the files.");
    const afterwards = rig.upstream.requestsTo("small").filter((seen) => seen.has("Three files were read."));
    const timesAdvised = ({ parts }) => parts.filter(({ text }) => text.includes(ADVICE)).length;
    assert.deepEqual(afterwards.map(timesAdvised), [1, 1, 1]);
  });

test("Claude Code's compaction is known without its hint headers too", (t) =>
  compactsWithoutAdvice(t, AGENTS["Claude Code"], (rig) => ({
    launch: (client, args, variables) => rig.launch(client, args, variables, "CLAUDE_CODE_GATEWAY_HINT_HEADERS=1"),
  })));
