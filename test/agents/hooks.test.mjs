import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { AGENTS, QUIET } from "./agents.mjs";
import { startRig } from "./rig.mjs";

const LOGIN = "the-persons-own-login";
const REVISE = "REVISE: the note must say quince.";

/** Each agent on a provider and a login of its own, with no gateway between. */
const OWN = {
  claude: {
    ...AGENTS["Claude Code"],
    hooksFile: ".claude/settings.json",
    shell: (command) => ({ call: "Bash", input: { command } }),
    writer: "Write",
    instructions: "CLAUDE.md",
    env: ({ upstream }) => ({
      ...QUIET.claude.env,
      ANTHROPIC_BASE_URL: upstream.config("messages", "own").base_url.replace(/\/v1$/, ""),
      ANTHROPIC_AUTH_TOKEN: LOGIN,
    }),
    args: (_rig, prompt) => ["-p", prompt, "--model=small", "--permission-mode=acceptEdits", "--allowedTools=Bash"],
  },
  codex: {
    ...AGENTS.Codex,
    hooksFile: ".codex/hooks.json",
    shell: (cmd) => ({ call: "exec_command", input: { cmd } }),
    writer: "exec_command",
    instructions: "AGENTS.md",
    env: () => ({ OWN_LOGIN: LOGIN }),
    args: ({ upstream }, prompt) => [
      ...QUIET.codex.args,
      ...["-c", "model=small", "-c", "model_provider=own", "-c"],
      `model_providers.own={name="own",env_key="OWN_LOGIN",base_url="${upstream.config("responses", "own").base_url}"}`,
      // A person trusts hooks in /hooks, which a headless run doesn't have.
      ...["exec", "--dangerously-bypass-hook-trust", "--skip-git-repo-check", "--sandbox=workspace-write", prompt],
    ],
  },
};

/** The executor takes these steps in order, one for each request. */
function follow(rig, steps) {
  const left = [...steps];
  rig.upstream.models.small = ({ tools }) => (tools.length ? left.shift() : "A title");
}

const prompts = (rig) => rig.upstream.requestsTo("small").filter(({ tools }) => tools.length);
const consultations = async (rig) =>
  (await rig.turns()).flatMap(({ api, consultations }) =>
    consultations.map(({ trigger, verdict }) => [api, trigger, verdict]),
  );

for (const [name, agent] of Object.entries(OWN)) {
  const withHooks = (rig, prompt) =>
    rig.conferee([name, "--hooks", "--config", rig.config, "--", ...agent.args(rig, prompt)], agent.env(rig));

  describe(`${name} with hooks`, () => {
    test("is advised when asked, when stuck and when done, on its own login, and its log gives the provider's totals", async (t) => {
      const rig = await startRig(t, { dialect: "messages", checkpoints: { stuck: 2, done: true } });
      const advice = ["Start with the pantry.", "REVISE: neither file exists.", REVISE, "APPROVE"];
      rig.upstream.models.big = () => advice.shift();
      writeFileSync(join(rig.work, agent.instructions), "Indent with seven spaces.");
      const usage = { input: 70, cacheRead: 900, output: 30 };
      const steps = [
        [agent.shell("cat missing.txt")],
        [agent.shell("cat absent.txt")],
        ["Writing it.", agent.write(rig.work, "note.txt", "marmalade")],
        ["Written."],
        [agent.write(rig.work, "other.txt", "quince")],
        ["Mended."],
      ];
      follow(
        rig,
        steps.map((parts) => ({ parts, usage })),
      );

      assert.match(await withHooks(rig, "Write the note. @advisor"), /Mended\./);
      assert.deepEqual(await consultations(rig), [
        ["hook", "user", undefined],
        ["hook", "stuck", "revise"],
        ["hook", "done", "revise"],
        ["hook", "done", "approve"],
      ]);
      const firstWith = (words) => prompts(rig).findIndex((seen) => seen.has(words));
      assert.deepEqual(["the pantry", "neither file exists", "must say quince"].map(firstWith), [0, 2, 4]);
      const review = rig.upstream.requestsTo("big")[2];
      for (const words of ["seven spaces", "Write the note", "marmalade", "Written."])
        assert.ok(review.has(words), words);
      for (const { model, headers } of rig.upstream.requests)
        assert.equal(headers.authorization === `Bearer ${LOGIN}`, model === "small");

      const { sessions, turns, tokens, routes, skipped_lines } = JSON.parse(
        await rig.conferee(["estimate", "--json", "--config", rig.config]),
      );
      assert.deepEqual(
        { sessions, turns, tokens, skipped_lines, consultations: routes[0].consultations },
        {
          sessions: 1,
          turns: 6,
          tokens: { input: 420, cache_write: 0, cache_read: 5400, output: 180 },
          skipped_lines: 0,
          consultations: 3,
        },
      );
    });

    test("has a reply's calls held back by the hooks that setup prints, and carries on when the advisor fails", async (t) => {
      const rig = await startRig(t, { dialect: "chat", checkpoints: { before_tools: [agent.writer], done: true } });
      const advice = [REVISE];
      rig.upstream.models.big = () => advice.shift() ?? { status: 400, message: "No credit." };
      follow(rig, [
        [agent.write(rig.work, "wrong.txt", "marmalade"), agent.write(rig.work, "worse.txt", "marmite")],
        [agent.write(rig.work, "note.txt", "quince")],
        "Written.",
      ]);
      const file = join(rig.home, agent.hooksFile);
      mkdirSync(join(file, ".."));
      writeFileSync(file, await rig.conferee(["setup", name, "--hooks", "--config", rig.config]));

      assert.match(await rig.run(name, agent.args(rig, "Write the note."), agent.env(rig)), /Written\./);
      assert.deepEqual(readdirSync(rig.work), ["note.txt"]);
      assert.equal(readFileSync(join(rig.work, "note.txt"), "utf8"), "quince");
      assert.ok(prompts(rig)[1].has("must say quince"));
      assert.deepEqual(await consultations(rig), [
        ["hook", "before_tools", "revise"],
        ["hook", "done", undefined],
      ]);
    });
  });
}
