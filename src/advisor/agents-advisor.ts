import type { FunctionTool } from "../core/request.ts";
import { type Advisor, type RouteAdvisor, routeAdvisors } from "./advisor.ts";

/** A log doesn't list its agent's tools, but some of an advisor's defaults follow from there being any. */
const SOME_TOOL: FunctionTool = { kind: "function", name: "tool" };

/** A route's first advisor, as the gateway would set it up for a coding agent. */
export const agentsAdvisor = (advisors: readonly RouteAdvisor[]): Advisor | undefined =>
  routeAdvisors(advisors, [SOME_TOOL])[0];
