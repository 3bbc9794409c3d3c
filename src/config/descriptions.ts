// What an editor shows for each field of the config.

type Descriptions = Readonly<Record<string, string>>;

const section = (path: string, about: string, fields: Descriptions): Descriptions => ({
  [path]: about,
  ...Object.fromEntries(Object.entries(fields).map(([field, text]) => [`${path}.${field}`, text])),
});

const REASONING = { effort: "As a level.", max_tokens: "As a number of tokens." };

const PROFILE = {
  context_window: "Its context window, in tokens.",
  max_output: "The most tokens that it can write.",
  ...section("price", "US dollars per million tokens.", {
    input: "For input.",
    output: "For output.",
    cache_read: "For input read from the cache. Default: the input rate.",
    cache_write: "For input written to the cache. Default: the input rate.",
    cache_write_1h: "For input cached for an hour. Default: the cache_write rate.",
  }),
  rank: "Anthropic's advisor tier; 1 is the strongest.",
  advises: "False for a ranked model that Anthropic doesn't take as an advisor.",
  images: "Whether it takes images.",
  files: "Whether it takes files.",
  sampling: "Whether it takes temperature and top_p.",
  efforts: "The effort levels that it takes. Empty if it doesn't think.",
  thinks_by_default: "Whether it thinks without being asked to.",
  thinking: "Messages and Gemini: the way of asking for thinking that it takes.",
  thinks_between_tools: "Messages: whether it takes the thinking type between_tools.",
  chat: "False for a model that is served on Responses only.",
  thinks_with_tools: "Chat: false if function tools need thinking turned off.",
  thinking_switch: "Chat: whether thinking is turned off with the thinking field, and not with an effort.",
  forced_tools: "Whether tool_choice can force a call.",
  named_tools: "False if tool_choice can require a call but not name the tool.",
  system_messages: "Whether it takes system messages after the conversation has begun.",
  system_prompt: "False if it takes no system message at all.",
  user_after_result: "Chat: false if a user message can't come right after a tool's result.",
  call_id_length: "Tool call ids must be exactly this many letters and digits.",
  plain_schemas: "Tool schemas must keep to a subset of JSON Schema with no references.",
  max_tokens_field: "Chat: the one name that it takes for the output cap.",
  replay_reasoning: "Chat: beside tools, every assistant message must carry reasoning_content.",
  call_signature: "Chat and Gemini: the thought signature to put on calls that have none.",
  cache_marks: "Chat and Responses: how a cache mark is written.",
  cache_key: "Chat and Responses: whether it takes prompt_cache_key.",
  stop_sequences: "False if it takes no stop sequences. The gateway then applies them.",
  json_schema: "Chat: false if it takes json_object as a format, but no schema. The schema then goes in the prompt.",
  developer_role: "Chat: false if it knows the developer role only as system.",
  reasoning_object: "Chat: whether a model that thinks on a budget is asked to with OpenRouter's reasoning object.",
  reasoning_summaries: "Responses: false if it refuses to summarise its reasoning.",
  web_search: "Whether its provider can search the web for it. On Chat, that is OpenRouter's search.",
  combines_tools: "Gemini: false if it can't search, or keep to a format, beside function tools.",
  opens_in_thinking:
    "Its template opens `<think>` for it, so its text is held until `</think>`. Left out: unstreamed replies only.",
  mend_text: "False to leave its text as it is, with any calls and thinking that are written there.",
  alternating_roles: "Chat: whether its template needs user and assistant to take turns.",
  max_images: "The most images that it takes in one request. The latest are kept.",
  max_tools: "The most tools that it takes.",
  stream_only: "Whether it answers only requests that stream.",
  extra_body: "Fields to lay over every request's body, in the provider's own dialect.",
};

const PROVIDER = {
  preset: "The built-in provider to start from. Default: the one of the same name.",
  dialect: "The API that it speaks.",
  base_url: "Its address, to which /messages, /chat/completions, /responses or /models/… is appended.",
  api_key:
    "Its key, or a list of keys to move through after a 429. Name an environment variable, to keep the key out of the file.",
  headers: "Sent with every request.",
  region: "Bedrock and Vertex: the region.",
  project: "Vertex: the Google Cloud project.",
  native_advisor: "Whether it runs Anthropic's advisor tool itself.",
  omit: "Top-level request fields never to send.",
  betas: "The only anthropic-beta values to pass on.",
  ...section("profile", "What holds for all of its models.", PROFILE),
};

const ADVISOR = {
  name: "Tells it from the route's other advisors.",
  model: "As provider/model. Default: the route's executor.",
  instructions: "Added to the advisor's prompt.",
  forward_transcript: "Whether it sees the conversation, or only the executor's question. Default: true.",
  max_uses: "Consultations in one turn. Default: 3.",
  max_completion_tokens: "The longest advice, thinking included. Default: 2048.",
  max_tokens: "Another name for max_completion_tokens.",
  ...section("reasoning", "How hard it thinks.", REASONING),
  temperature: "Sent where the model takes it.",
  fallbacks: "Models to try next.",
  ...section("caching", "Caches its prompt, or false. Default: on when the request has tools.", {
    type: "Always ephemeral.",
    ttl: "How long the cache lasts.",
  }),
  brief:
    "focused: what the question needs, with a tool to read the rest. full: the whole transcript. Default: focused.",
  redact: "Masks credentials in all that it is sent. Default: true.",
  stream: "Streams its advice in the console's playground. Clients are shown a route's advice only once it is whole.",
  mcp_servers: "Servers whose read-only tools it may use.",
  max_tool_calls: "Its tool calls in one consultation. Default: 8.",
};

const BUDGET_LIMITS = {
  consultations: "How many consultations.",
  usd: "How many US dollars. The advisors' prices must be known.",
};

const ROUTE = {
  executor: "The model that does the work, as provider/model.",
  split: "In place of all else: routes or models, and each one's share of conversations.",
  fallbacks: "Executors to try next.",
  ...section("advisors", "The models that it may consult.", ADVISOR),
  guidance: "Tells the executor when to consult: true, false, or your own text.",
  subagents: "A model or route for an agent's subagents. Default: this route, without its checkpoints.",
  show_advice: "Shows consultations to the client. Default: on for Claude Code, Codex and opencode, off for others.",
  ...section("safeguards", "For Claude Code's auto mode.", {
    judge: "The model that checks each tool call for danger, where the executor's provider doesn't.",
  }),
  ...section("checkpoints", "When the gateway consults the first advisor unasked.", {
    before_tools: "Before the first call to a tool that matches one of these globs.",
    stuck: "After this many rounds in a row that fail, or a cycle of rounds that has come this many times.",
    every: "After each so many rounds of a task.",
    done: "When the executor hands back a task in which it changed something.",
  }),
  ...section("handover", "When the first advisor's model does the work itself, on the unmasked history.", {
    plan_first:
      "From each task's start through its first change, or its first call to a tool that matches these globs.",
    take_over: "When the executor is stuck again after advice, or its work is sent back a second time.",
  }),
  ...section("budget", "Limits on advice and handover in each conversation.", {
    ...BUDGET_LIMITS,
    ...section("per_task", "Limits that start afresh whenever a person speaks.", BUDGET_LIMITS),
  }),
};

const MCP_SERVER = {
  command: "A program that speaks stdio.",
  args: "Its arguments.",
  env: "All of its environment, apart from PATH.",
  cwd: "Where it runs. Default: this file's folder.",
  url: "A Streamable HTTP server, in place of command.",
  headers: "Sent with every request to url.",
  timeout_s: "Seconds for each call.",
};

const AGENT = {
  model: "The executor: provider/model, or a route.",
  planner: "The model that plans. Default: model.",
  reviewer: "The model that reviews. Default: planner.",
  instructions: "For the planner and the executor.",
  ...section("reasoning", "How hard the planner thinks.", REASONING),
  mode: "How much planning and review a run gets.",
  approve_from: "The lowest risk that needs a person.",
  risk: "The risk of tools, by globs of their names.",
  lessons: "Offers earlier reviews' lessons to the planner.",
  ...section("limits", "Limits on one run.", {
    steps: "Tool calls.",
    minutes: "Time spent working, and not waiting.",
    usd: "US dollars. A model without a price counts at $5 in and $25 out per million tokens.",
  }),
  mcp_servers: "The servers whose tools it may use.",
};

/** By a field's path, less the names that the user chooses and the places in lists. */
export const DESCRIPTIONS: Descriptions = {
  data_dir: "The folder for state, relative to this file. Default: your data folder.",
  database_url: "A postgres:// URL. Default: SQLite in data_dir.",
  default_provider: "Takes the bare model names that no built-in provider claims.",
  ...section("providers", "Custom providers, and changes to the built-in ones, by name.", PROVIDER),
  ...section("models", "Changes to the built-in profiles, by model name.", PROFILE),
  ...section("routes", "Model names that each stand for an executor and its advisors.", ROUTE),
  ...section("mcp_servers", "Tool servers for agents and advisors, by name.", MCP_SERVER),
  ...section("agents", "Agents that plan, get approval, act and are reviewed, by name.", AGENT),
  ...section("keys", "Warnings about client keys' budgets.", {
    warn_at: "The share of a budget at which the first warning is sent.",
    ...section("webhook", "Told at that share, and when the budget is spent.", {
      url: "Where to post.",
      secret: "Signs each post.",
    }),
  }),
  ...section("approvals", "Approvals in runs.", {
    expire_hours: "How long one waits.",
    ...section("webhook", "Told when a run needs a person, pauses or ends.", {
      url: "Where to post.",
      secret: "Signs each post.",
    }),
  }),
  ...section("advisor", "Settings for every advisor.", {
    strict: "Refuses the requests that Anthropic's advisor tool refuses.",
    fee_usd: "Added to the cost of each consultation that gives advice.",
  }),
  ...section("content", "Stored prompts, replies and advice.", {
    store: "Whether to keep them.",
    days: "How long to keep them.",
  }),
  ...section("timeouts", "In seconds.", {
    advisor_s: "For one consultation, retries included.",
    idle_s: "How long a provider may send nothing, or a client read nothing.",
    heartbeat_s: "Between keep-alives on a quiet stream.",
  }),
  ...section("limits", "Limits on requests.", {
    body_mb: "The largest request, in megabytes.",
    in_flight_mb: "The requests served at once, in megabytes. Default: an eighth of the memory that Node may use.",
    cache_mb: "Megabytes kept between turns, so that a history isn't read and written again. 0 keeps nothing.",
    reply_mb: "The largest reply from a provider, in megabytes.",
    rounds: "Executor calls in one turn.",
    advisors: "Advisors in one request.",
    tools: "Tools in one request.",
    concurrent_turns: "Requests served at once.",
  }),
};
