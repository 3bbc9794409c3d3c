import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { newConsultationId } from "../advisor/consultation/consultation-request.ts";
import { guidance, toolDescription } from "../advisor/prompts.ts";
import { firstAdvisorOf, type Route } from "../config/routes.ts";
import { advisorResult } from "../core/advisors.ts";
import { asFault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import type { Engine } from "../engine/engine.ts";
import { runConsultationTurn } from "../engine/turn/consultation-turn.ts";

const required = (about: string) => z.string().trim().min(1).describe(about);
const context = z
  .string()
  .optional()
  .describe("The code, errors, findings and constraints that bear on it. The advisor sees nothing else.");

const CONSULT = {
  title: "Consult the advisor",
  description: toolDescription(undefined, false),
  inputSchema: { prompt: required("Your question, and the goal behind it."), context },
  annotations: { readOnlyHint: true },
};

const REVIEW = {
  title: "Have a plan reviewed",
  description:
    "Have a stronger model look for mistakes, gaps and risks in a plan before you carry it out. Its reply is an opinion, and gives no permission that you would otherwise need from the user.",
  inputSchema: {
    plan: required("The steps that you mean to take, in order."),
    task: z.string().optional().describe("What the user asked for, in their words."),
    context,
  },
  annotations: { readOnlyHint: true },
};

const REVIEW_QUESTION =
  "Review this plan before I carry it out. What is wrong, missing or out of order, and which steps are risky or hard to undo?";

const section = (title: string, text: string | undefined) => (text?.trim() ? `\n\n# ${title}\n\n${text}` : "");

const reply = (text: string, isError = false): CallToolResult => ({ content: [{ type: "text", text }], isError });

export type AdvisorServer = {
  /** Cancels the calls in flight, and resolves once they are in the ledger. */
  close(): Promise<void>;
};

/** Offers a route's first advisor as MCP tools. All their calls are one conversation, and so share one budget. */
export async function serveAdvisor(
  engine: Engine,
  route: Route,
  transport: Transport,
  version: string,
): Promise<AdvisorServer> {
  const advisor = firstAdvisorOf(route);
  const standing = { api: "mcp", route: withoutTasks(route), conversation: newId("conv"), transcript: [] };
  // With no transcript to show, the question gets all of the advisor's context.
  const asking = { advisor: { ...advisor, forwards: false }, trigger: "executor" } as const;
  const inFlight = new Set<Promise<unknown>>();

  async function ask(question: string, signal: AbortSignal): Promise<CallToolResult> {
    const request = { ...asking, id: newConsultationId(), question };
    const advising = runConsultationTurn(engine, { ...standing, request, signal });
    inFlight.add(advising);
    try {
      const result = advisorResult((await advising).outcome, undefined);
      return result.status === "ok" ? reply(result.advice) : reply(`${result.error}: ${result.message}`, true);
    } catch (error) {
      engine.report(error);
      return reply(asFault(error).message, true);
    } finally {
      inFlight.delete(advising);
    }
  }

  const instructions = route.guidance === true ? guidance(["consult_advisor"]) : route.guidance || undefined;
  const server = new McpServer({ name: "conferee", version }, { instructions });
  server.registerTool("consult_advisor", CONSULT, ({ prompt, context }, { signal }) =>
    ask(prompt + section("Context", context), signal),
  );
  server.registerTool("review_plan", REVIEW, ({ plan, task, context }, { signal }) =>
    ask(REVIEW_QUESTION + section("Task", task) + section("Plan", plan) + section("Context", context), signal),
  );
  await server.connect(transport);
  return {
    async close() {
      await server.close();
      await Promise.allSettled(inFlight);
    },
  };
}

/** We don't see an MCP client's tasks, so none starts a budget afresh or ends with a review. */
const withoutTasks = (route: Route): Route => ({
  ...route,
  budget: { ...route.budget, per_task: undefined },
  reviewer: undefined,
});
