import { globMatcher } from "../../core/globs.ts";
import type { ServerTool } from "../../core/server-tool.ts";
import type { CallerTool } from "./caller-tools.ts";

export const RISKS = ["low", "medium", "high", "critical"] as const;
export type Risk = (typeof RISKS)[number];

export const reaches = (risk: Risk, threshold: Risk): boolean => RISKS.indexOf(risk) >= RISKS.indexOf(threshold);

export const highest = (risks: readonly Risk[]): Risk =>
  risks.reduce((top, risk) => (reaches(risk, top) ? risk : top), "low");

export type RatedTool = (ServerTool | CallerTool) & { readonly risk: Risk };
export type Tools = ReadonlyMap<string, RatedTool>;

/** The highest of the operator's globs that match and the risk that it declares; else low if read-only; else high. */
export function rate(tool: ServerTool | CallerTool, globs: Readonly<Record<string, Risk>>): RatedTool {
  const stated = Object.entries(globs).flatMap(([glob, risk]) => (globMatcher([glob])(tool.name) ? risk : []));
  if ("declaredRisk" in tool && tool.declaredRisk) stated.push(tool.declaredRisk);
  return { ...tool, risk: stated.length ? highest(stated) : tool.readOnly ? "low" : "high" };
}
