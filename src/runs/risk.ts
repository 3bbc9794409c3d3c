import { globMatcher } from "../core/globs.ts";
import type { ServerTool } from "../core/server-tool.ts";

export const RISKS = ["low", "medium", "high", "critical"] as const;
export type Risk = (typeof RISKS)[number];

export const reaches = (risk: Risk, threshold: Risk): boolean => RISKS.indexOf(risk) >= RISKS.indexOf(threshold);

export const highest = (risks: readonly Risk[]): Risk =>
  risks.reduce((top, risk) => (reaches(risk, top) ? risk : top), "low");

export type RatedTool = ServerTool & { readonly risk: Risk };
export type Tools = ReadonlyMap<string, RatedTool>;

/** The highest of the operator's globs that match; else low for a read-only tool; else high. */
export function rate(tool: ServerTool, globs: Readonly<Record<string, Risk>>): RatedTool {
  const matched = Object.entries(globs).filter(([glob]) => globMatcher([glob])(tool.name));
  return { ...tool, risk: matched.length ? highest(matched.map(([, risk]) => risk)) : tool.readOnly ? "low" : "high" };
}
