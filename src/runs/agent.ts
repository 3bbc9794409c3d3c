import * as z from "zod";
import { EFFORTS } from "../core/advisors.ts";
import type { ServerTool } from "../core/server-tool.ts";
import { type Chooser, MODES } from "./modes.ts";
import { RISKS } from "./tools/risk.ts";

const model = z.string().trim().min(1);

/** An agent, as the config and the library spell it. */
export const agentSettings = z.strictObject({
  model,
  planner: model.optional(),
  reviewer: model.optional(),
  instructions: z.string().optional(),
  /** How hard the planner thinks. */
  reasoning: z
    .strictObject({ effort: z.enum(EFFORTS).optional(), max_tokens: z.int().positive().optional() })
    .optional(),
  mode: z.enum(["auto", ...MODES]).default("auto"),
  approve_from: z.enum(RISKS).default("high"),
  risk: z.record(z.string().min(1), z.enum(RISKS)).default({}),
  lessons: z.boolean().default(true),
  limits: z
    .strictObject({
      steps: z.int().positive().default(100),
      /** Time spent working, not waiting for a person. */
      minutes: z.number().positive().max(10_000).default(60),
      usd: z.number().positive().default(10),
    })
    .prefault({}),
});

export type AgentDefinition = z.output<typeof agentSettings> & {
  readonly name: string;
  /** Tells this agent from another of the same name that shares the store. Only its own runs are ever worked on. */
  readonly id: string;
  readonly choose?: Chooser;
  /** Credentials are masked even for its executor, as they always are for its other models. */
  readonly masked?: boolean;
  /** Its runs can be started over HTTP, with tools of the caller's. */
  readonly takesCallerTools?: boolean;
  tools(): Promise<readonly ServerTool[]>;
};

export const plannerOf = (agent: Pick<AgentDefinition, "model" | "planner">): string => agent.planner ?? agent.model;
export const reviewerOf = (agent: Pick<AgentDefinition, "model" | "planner" | "reviewer">): string =>
  agent.reviewer ?? plannerOf(agent);
