import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { createAgent, Fault } from "conferee";
import { parse } from "yaml";
import { createDatabase } from "./database.js";
import { startDemoModels } from "./demo-models.js";
import { toolsFor } from "./tools.js";

const TASK = "Move the table analytics_old to analytics_v2, turning the Unix timestamps in created_at into ISO 8601.";

const { model, config } = parseArgs({ options: { model: { type: "string" }, config: { type: "string" } } }).values;
const settings = config ? parse(readFileSync(config, "utf8")) : {};
const demo = model ? undefined : await startDemoModels();
const folder = mkdtempSync(join(tmpdir(), "data-migration-"));
const file = join(folder, "analytics.db");
const db = createDatabase(file);
console.log(`Database: ${file}`);
if (demo) console.log("No --model was given, so scripts stand in for the models. The tools are real.");

const input = createInterface({ input: process.stdin });
const answers = input[Symbol.asyncIterator]();

/** The next line of input, which is empty once the input has ended. */
async function ask(question) {
  process.stdout.write(question);
  return (await answers.next()).value ?? "";
}

/** As a value and not as text, so that control characters from a model are escaped. */
const show = (value) => console.dir(value, { depth: null, maxArrayLength: null, maxStringLength: null });

function showPlan({ task_description, proposed_steps: steps, potential_issues }) {
  show(task_description);
  console.table(Object.fromEntries(steps.map((step) => [step.step_number, step])), ["action", "risk", "reversible"]);
  for (const step of steps) if (step.tool_required) show({ [step.tool_required]: step.arguments ?? "not known yet" });
  show({ potential_issues });
}

try {
  const agent = createAgent({
    model: model ?? "demo/script",
    mode: "full_advisor",
    tools: toolsFor(db),
    config: { ...(demo ? { providers: { demo: demo.config("chat") } } : settings), data_dir: folder },
    async onApproval({ kind, risk, tool, arguments: given, differences }, run) {
      if (kind === "plan") showPlan(run.plan);
      else show({ tool, arguments: given, differences });
      return /^y(es)?$/i.test(await ask(`Approve this ${risk}-risk ${kind}? [y/N] `));
    },
    async onQuestions(questions) {
      show(questions);
      return (await ask("Your answer: ")).trim() || "Use your judgement.";
    },
  });
  const { status, reason, output, review, cost_usd, cost_complete } = await agent.run(TASK);
  console.log(`\nThe run's status: ${status}. Cost: ${cost_complete ? `$${cost_usd.toFixed(4)}` : "unknown"}.`);
  show(reason ?? { output, review });
  process.exitCode = status === "completed" ? 0 : 1;
} catch (error) {
  if (!(error instanceof Fault)) throw error;
  console.error(error.message);
  process.exitCode = 1;
} finally {
  input.close();
  db.close();
  await demo?.close();
}
