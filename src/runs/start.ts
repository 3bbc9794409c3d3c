import * as z from "zod";
import { anObject, check } from "../core/check.ts";
import { stringifyExact } from "../core/exact-json.ts";
import type { AgentDefinition } from "./agent.ts";
import { textSchema } from "./interventions.ts";
import { chooseMode, MODES } from "./modes.ts";
import type { FactOf } from "./state/facts.ts";
import { callerToolsSchema, checkCallerTools } from "./tools/caller-tools.ts";
import { reaches } from "./tools/risk.ts";
import { checkRisks, toolsOf } from "./tools/toolset.ts";

const METADATA_KILOBYTES = 16;

const metadataSchema = anObject.superRefine((metadata, context) => {
  try {
    if (Buffer.byteLength(stringifyExact(metadata)) > METADATA_KILOBYTES * 1024)
      context.addIssue(`it is over ${METADATA_KILOBYTES} KB as JSON`);
  } catch {
    context.addIssue("expected only JSON values");
  }
});

const requestSchema = z.strictObject({
  task: textSchema,
  metadata: metadataSchema.nullish(),
  tools: callerToolsSchema.nullish(),
});

/** A run's first fact, from `{task, metadata?, tools?}`. Throws a Fault if that is malformed or a tool server is out. */
export async function startFact(
  agent: AgentDefinition,
  given: unknown,
  lessons: readonly string[],
): Promise<FactOf<"started">> {
  const request = check(requestSchema, given);
  const { task } = request;
  const callerTools = request.tools ?? undefined;
  if (callerTools) await checkCallerTools(callerTools, await agent.tools());
  const tools = await toolsOf(agent, callerTools);
  checkRisks(agent, tools);
  const risky = [...tools.values()].filter(({ risk }) => reaches(risk, agent.approve_from)).map(({ name }) => name);
  const chosen = agent.mode === "auto" ? await (agent.choose ?? chooseMode)(task, risky) : agent.mode;
  const mode = check(z.enum(MODES), chosen, "mode");
  const metadata = request.metadata ?? undefined;
  return { type: "started", agent: agent.name, task, mode, lessons, metadata, tools: callerTools };
}
