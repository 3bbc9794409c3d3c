import * as z from "zod";
import { advisorParameters } from "../core/advisors.ts";
import { describeIssue } from "../core/check.ts";
import { Fault } from "../core/fault.ts";
import { profileSchema } from "../core/profile.ts";
import { providerSchema } from "../providers/configure.ts";
import { agentSettings } from "../runs/agent.ts";
import { mcpServerSchema } from "../tools/mcp-config.ts";
import { webhookSchema } from "../webhooks/config.ts";

const name = z.string().trim().min(1);
const count = z.int().positive();
/** Timers overflow a little past 24 days. */
const seconds = z.number().positive().max(86_400);
const named = <T extends z.ZodType>(value: T) =>
  z
    .record(z.string().regex(/^[\w.:-]{1,64}$/), value, {
      error: (issue) => (issue.code === "invalid_key" ? "a name is 1 to 64 letters, digits, and _ . : -" : undefined),
    })
    .default({});

const routeAdvisor = z.strictObject({
  ...advisorParameters.shape,
  reasoning: advisorParameters.shape.reasoning.unwrap().unwrap().strict().nullish(),
  brief: z.enum(["focused", "full"]).optional(),
  mcp_servers: z.array(name).optional(),
  max_tool_calls: count.optional(),
});

const budgetLimits = z.strictObject({
  consultations: z.int().nonnegative().optional(),
  usd: z.number().nonnegative().max(1e6).optional(),
});

const PLAN_FIRST = "expected true, or a list of tools such as [Edit, Write]";
const GUIDANCE = "expected true, false or your own text";

const route = z.strictObject({
  executor: name.optional(),
  split: z.record(name, z.number().nonnegative().max(1e6)).optional(),
  fallbacks: z.array(name).default([]),
  advisors: z.array(routeAdvisor).default([]),
  guidance: z
    .union([z.boolean(), z.string()], GUIDANCE)
    // YAML reads `no` and `off` as text, which would then be all that the executor is told.
    .refine((value) => typeof value !== "string" || !/^(yes|no|on|off|true|false)$/i.test(value), GUIDANCE)
    .default(true),
  subagents: name.optional(),
  show_advice: z.boolean().optional(),
  safeguards: z.strictObject({ judge: name }).optional(),
  checkpoints: z
    .strictObject({
      before_tools: z.array(name).optional(),
      stuck: z.int().min(2).optional(),
      every: z.int().min(2).optional(),
      done: z.boolean().optional(),
    })
    .optional(),
  handover: z
    .strictObject({
      plan_first: z.union([z.boolean(), z.array(name).min(1, PLAN_FIRST)], PLAN_FIRST).optional(),
      take_over: z.boolean().optional(),
    })
    .optional(),
  budget: budgetLimits.extend({ per_task: budgetLimits.optional() }).optional(),
});

export const configSchema = z.strictObject({
  data_dir: name.optional(),
  database_url: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "expected a postgres:// URL")
    .optional(),
  default_provider: name.optional(),
  providers: named(providerSchema),
  models: z.record(name, profileSchema).default({}),
  routes: named(route),
  mcp_servers: named(mcpServerSchema),
  agents: named(agentSettings.extend({ mcp_servers: z.array(name).default([]) })),
  keys: z
    .strictObject({ warn_at: z.number().positive().max(1).default(0.8), webhook: webhookSchema.optional() })
    .prefault({}),
  approvals: z
    .strictObject({ expire_hours: z.number().positive().max(8760).default(168), webhook: webhookSchema.optional() })
    .prefault({}),
  advisor: z
    .strictObject({ strict: z.boolean().default(false), fee_usd: z.number().nonnegative().max(1000).default(0) })
    .prefault({}),
  content: z
    .strictObject({ store: z.boolean().default(true), days: z.number().positive().max(36_500).default(30) })
    .prefault({}),
  timeouts: z
    .strictObject({ advisor_s: seconds.default(240), idle_s: seconds.default(240), heartbeat_s: seconds.default(10) })
    .prefault({}),
  limits: z
    .strictObject({
      body_mb: z.number().positive().max(256).default(32),
      in_flight_mb: z.number().positive().optional(),
      cache_mb: z.number().nonnegative().default(128),
      reply_mb: z.number().positive().max(256).default(64),
      rounds: count.default(16),
      advisors: count.default(16),
      tools: count.default(2048),
      concurrent_turns: count.default(4096),
    })
    .prefault({}),
});

type WrittenConfig = z.input<typeof configSchema>;
type WrittenRoute = NonNullable<WrittenConfig["routes"]>[string];

/** A config as it is written. Each route has an executor or a split. */
export type ConfereeConfig = Omit<WrittenConfig, "routes"> & {
  routes?: Record<
    string,
    WrittenRoute & (Required<Pick<WrittenRoute, "executor">> | Required<Pick<WrittenRoute, "split">>)
  >;
};
export type Config = z.output<typeof configSchema>;
export type RouteConfig = Config["routes"][string];

/** Whether its store is the one in the user's data folder, which every config that names no store shares. */
export const usesDefaultFolder = ({ data_dir, database_url }: Config): boolean => !data_dir && !database_url;

export type Path = readonly (string | number)[];

/** YAML reads `api_key:SECRET`, with no space after the colon, as the name of a field. */
const FIELD_AND_SECRET = /^([\w-]*(?:key|secret|token|password|authorization|url))\s*[:=\s].*/is;

const withoutSecret = (step: string | number) => String(step).replace(FIELD_AND_SECRET, "$1:…");

/** A mistake in the config, with the path to it so that a file's line can be found. */
export class ConfigFault extends Fault {
  readonly path: Path;

  constructor(path: Path, problem: string) {
    super("invalid_config", `${path.map(withoutSecret).join(".") || "config"}: ${problem}`);
    this.path = path;
  }
}

export function parseConfig(input: unknown): Config {
  const result = configSchema.safeParse(input, { reportInput: true });
  if (result.success) return result.data;
  // A mistyped field is usually why a required one is missing.
  const issue =
    result.error.issues.find(({ code }) => code === "unrecognized_keys") ??
    (result.error.issues[0] as z.core.$ZodIssue);
  const path = issue.path as Path;
  if (issue.code !== "unrecognized_keys") throw new ConfigFault(path, problemOf(issue));
  const [field = ""] = issue.keys;
  const hint = field.includes(":") ? "; put a space after the colon" : fieldsAt(path);
  throw new ConfigFault([...path, field], `unknown field${hint}`);
}

function problemOf(issue: z.core.$ZodIssue): string {
  if (issue.code !== "invalid_type") return describeIssue(issue);
  if (issue.input === undefined) return "required";
  if (issue.expected === "array") return "expected a list; put it in [ ], or begin each item with a dash";
  if (issue.expected === "boolean") return "expected true or false";
  if (issue.expected === "record") return "expected { name: value }, with no dash before a name";
  if (issue.expected === "object") return `expected { field: value }${fieldsAt(issue.path as Path)}`;
  return describeIssue(issue);
}

function fieldsAt(path: Path): string {
  const found = schemaAt(path);
  return found instanceof z.ZodObject ? `; the fields here are ${Object.keys(found.shape).join(", ")}` : "";
}

/** The schema of the value at a path, without its default. Undefined where there is no such field. */
export function schemaAt(path: Path): unknown {
  const bare = (schema: unknown): unknown => {
    const { innerType } = (schema as z.ZodOptional | undefined)?.def ?? {};
    return innerType ? bare(innerType) : schema;
  };
  const step = (schema: unknown, key: string | number) => {
    if (schema instanceof z.ZodObject) return bare(schema.shape[key]);
    if (schema instanceof z.ZodRecord) return bare(schema.valueType);
    return schema instanceof z.ZodArray ? bare(schema.element) : undefined;
  };
  return path.reduce(step, configSchema);
}
