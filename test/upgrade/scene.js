// What the fixtures' maker and the upgrade test share: one config, and the models behind it.
import { toolServerConfig } from "../support/tool-server.js";

export const ADMIN_TOKEN = "upgrade-admin-token";
export const ADVICE = {
  beforeCall: "Read the schema first.",
  beforeText: "Add an index.",
  stored: "Batch the writes.",
};
export const THOUGHT = "The schema will tell.";
export const TASKS = [{ prompt: "What is 17 + 25?", equals: "42" }];
export const EVAL = ["eval", "tasks.json", "--route", "trial", "--results", "results.jsonl", "--json"];

const step = {
  step_number: 1,
  action: "Drop the old table",
  risk_level: "high",
  reversible: false,
  tool_required: "db__drop",
  arguments: { table: "old" },
};
const plan = {
  task_description: "Tidy up",
  task_complexity: "simple",
  proposed_steps: [step],
  recommendation: "proceed",
};

export const models = {
  small(seen) {
    if (!seen.results.length) return [{ call: "advisor", input: { prompt: "Where do I start?" } }];
    const reads = seen.tools.includes("read") && seen.results.length === 1;
    return reads ? [{ thought: THOUGHT }, { call: "read", input: { path: "schema.sql" } }] : "Done.";
  },
  big: (seen) =>
    seen.has("the migration") ? ADVICE.beforeCall : seen.has("up the import") ? ADVICE.stored : ADVICE.beforeText,
  planner: () => [{ call: "advisor", input: plan }],
  doer: (seen) => (seen.results.length ? "Dropped." : [{ call: "db__drop", input: { table: "old" } }]),
};

export const configFor = (upstream, effectsFile) => ({
  providers: { local: upstream.config("messages") },
  models: Object.fromEntries(Object.keys(models).map((name) => [`local/${name}`, { price: { input: 1, output: 5 } }])),
  routes: {
    coder: { executor: "local/small", advisors: [{ model: "local/big" }], budget: { consultations: 1 } },
    trial: { executor: "demo/executor", advisors: [{ model: "demo/advisor" }] },
  },
  mcp_servers: { db: toolServerConfig(effectsFile) },
  agents: { dba: { model: "local/doer", planner: "local/planner", mode: "light_advisor", mcp_servers: ["db"] } },
});

/** Sends JSON with a Bearer token, and throws unless the answer is a success. */
export const callerOf = (url, token) => async (path, body) => {
  const response = await fetch(url + path, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return response.json();
};
