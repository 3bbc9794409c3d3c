import { type ConfereeConfig, parseConfig } from "../config/config.ts";
import type { EngineOptions } from "../engine/engine.ts";
import { createEngine } from "./create-engine.ts";
import { fetchFrom } from "./fetch.ts";
import { type Generated, generate, type StreamEvent, stream } from "./generate.ts";
import type { GenerateOptions } from "./generate-options.ts";
import { type CheckpointOptions, checkpointsByRoute } from "./own-checkpoint.ts";

export type { AdvisorParameters, AdvisorResult } from "../core/advisors.ts";
export { Fault, type FaultCode } from "../core/fault.ts";
export type { TurnRecord } from "../ledger/records.ts";
export type { Actor } from "../runs/actor.ts";
export type { Decision } from "../runs/interventions.ts";
export type { Plan, Step } from "../runs/roles/plan.ts";
export type { Approval } from "../runs/state/approval.ts";
export type { Review } from "../runs/state/facts.ts";
export type { Run } from "../runs/state/view.ts";
export { verifyWebhook, type WebhookEvent } from "../webhooks/signature.ts";
export { type AgentTool, type ToolContext, tool } from "./agent-tool.ts";
export { type Agent, type AgentOptions, createAgent, type RunEvent, type RunOptions } from "./create-agent.ts";
export type { ToolCall } from "./generate.ts";
export type { ChatMessage } from "./generate-options.ts";
export type { CheckpointOptions, TaskCall, TaskView } from "./own-checkpoint.ts";
export type { ConfereeConfig, Generated, GenerateOptions, StreamEvent };

export type ConfereeOptions = EngineOptions & { readonly checkpoints?: readonly CheckpointOptions[] };

export type Conferee = {
  /** One whole reply. Rejects with a `Fault`. */
  generate(options: GenerateOptions): Promise<Generated>;
  /** A reply as it is written, ending with a `done` event. Leaving the loop early aborts the turn. */
  stream(options: GenerateOptions): AsyncIterable<StreamEvent>;
  /** The client API without a server, for the `fetch` option of the official SDKs. */
  fetch(input: string | URL | Request, init?: RequestInit): Promise<Response>;
  /** Closes connections and the store. A process that has used an MCP server needs this in order to exit. */
  close(): Promise<void>;
};

/** The gateway's engine in this process. Takes what `conferee.yaml` holds, and throws a `Fault` if that is invalid. */
export function createConferee(config: ConfereeConfig = {}, options: ConfereeOptions = {}): Conferee {
  const { checkpoints, ...engineOptions } = options;
  const engine = createEngine(parseConfig(config), engineOptions, { checkpoints: checkpointsByRoute(checkpoints) });
  return {
    generate: (request) => generate(engine, request),
    stream: (request) => stream(engine, request),
    fetch: (input, init) => fetchFrom(engine, input, init),
    close: () => engine.close(),
  };
}
