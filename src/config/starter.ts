import { STARTING_PAIRS } from "../models/pairs.ts";

export type Starter = {
  readonly route: string;
  readonly executor: string;
  readonly advisor: string;
  /** What is left to do, if the route is on the demo models. */
  readonly note?: string;
  readonly text: string;
};

const ROUTE = "coder";
const DEMO = ["executor", "advisor"] as const;

/** A first config for the providers that the environment switches on. */
export function starterConfig(found: readonly string[], schemaFile: string): Starter {
  const provider = Object.keys(STARTING_PAIRS).find((name) => found.includes(name)) ?? "demo";
  const [executor, advisor] = (STARTING_PAIRS[provider] ?? DEMO).map((model) => `${provider}/${model}`) as [
    string,
    string,
  ];
  const fix = found.length
    ? `Put your own in their place, as ${found[0]}/MODEL.`
    : "For real ones, set a key such as ANTHROPIC_API_KEY and name them, as anthropic/MODEL.";
  const note = provider === "demo" ? `The demo models are scripts. ${fix}` : undefined;
  const text = `# yaml-language-server: $schema=${schemaFile}
# Keys stay in the environment. Providers found there: ${found.join(", ") || "none"}.
# After a change, run: conferee doctor

routes:
  # Clients ask for the model "${ROUTE}", and get this executor with this advisor.${note ? `\n  # ${note}` : ""}
  ${ROUTE}:
    executor: ${executor} # does the work
    advisors:
      - model: ${advisor} # is consulted
    # The gateway also consults unasked.
    checkpoints:
      stuck: 3 # when this many rounds in a row fail or repeat
      done: true # when changes are handed back
      # every: 40 # after each so many rounds of a long task
      # before_tools: [Edit, Write] # before a task's first call to one of these
    # Limits on what the advisor's model may cost in a conversation, and in each task. The final review is refused last.
    budget: { usd: 20, per_task: { consultations: 6, usd: 2 } }
    # The advisor's model can also do some of the work. It then reads the whole history, unmasked.
    # handover:
    #   plan_first: true # it starts each task, through the first change
    #   take_over: true # it finishes a task that advice didn't rescue

# A server of your own. Its models are then named local/MODEL.
# providers:
#   local:
#     dialect: chat # or messages, or responses
#     base_url: http://127.0.0.1:8080/v1
#     api_key: \${LOCAL_KEY}

# What Conferee can't know of a model. Prices are in US dollars per million tokens.
# models:
#   local/big: { context_window: 32000, price: { input: 5, output: 25 } }

# Where the ledger, keys and runs are kept, if not in your data folder.
# data_dir: ./data

# Whether prompts and advice are kept, and for how long.
# content: { store: true, days: 30 }
`;
  return { route: ROUTE, executor, advisor, note, text };
}
