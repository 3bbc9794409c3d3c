import * as z from "zod";
import { globMatcher } from "../core/globs.ts";
import { PERIODS } from "./caller.ts";
import { printableName } from "./printable-name.ts";

/** Commas and spaces inside braces, as in `mock/{small, big}`, don't end a pattern. */
const COMMA = /,(?![^{]*})/;
const COMMA_OR_SPACE = /[,\s](?![^{]*})/;

const tidy = (patterns: readonly string[]) =>
  patterns.map((pattern) => pattern.trim().replace(/ ?, ?/g, ",")).filter(Boolean);

/** A list of patterns, or a line of them as a person types it. */
const models = z
  .union([z.string().max(4000), z.array(z.string().max(4000)).max(200)], "expected a list of routes and models")
  .transform((given, context) => {
    const patterns = tidy(
      typeof given === "string" ? given.split(COMMA_OR_SPACE) : given.flatMap((each) => each.split(COMMA)),
    );
    // Only an empty list asks for a key that can use nothing.
    if (!patterns.length && (typeof given === "string" || given.length))
      context.addIssue("name at least one route or model, or leave this out to allow all");
    return patterns;
  })
  .refine((patterns) => patterns.length <= 200, "at most 200 patterns are allowed")
  .refine((patterns) => patterns.every(({ length }) => length <= 256), "a pattern has at most 256 characters");

const BUDGET = "expected an amount from 0 to 1,000,000 dollars";
const RATE = "expected a whole number from 1 to 1,000,000,000";

export const keySettings = z
  .strictObject({
    name: printableName(100),
    models: models.nullish(),
    budget_usd: z.number(BUDGET).nonnegative(BUDGET).max(1e6, BUDGET).nullish(),
    budget_period: z.enum(PERIODS).default("total"),
    rpm: z.int(RATE).positive(RATE).max(1e9, RATE).nullish(),
    /** The key decides approvals, and does nothing else. */
    approver: z.boolean().optional(),
  })
  .refine(({ approver, models, budget_usd }) => !approver || (models == null && budget_usd == null), {
    path: ["approver"],
    error: "an approver's key uses no model, so it takes no model list and no budget",
  })
  .refine(({ budget_usd, budget_period }) => budget_usd != null || budget_period === "total", {
    path: ["budget_period"],
    error: "a period limits nothing without a budget",
  });
export type KeySettings = z.infer<typeof keySettings>;

type ConfiguredNames = { readonly routes: readonly string[]; readonly providers: readonly string[] };

/** The part of a pattern before its first slash, unless that slash is inside braces. */
const PROVIDER_PART = /^(?:[^/{]|\{[^/}]*\})+(?=\/)/;

/** A sentence for each pattern that looks mistyped. It is no error, since the route may be added later. */
export function modelListWarnings({ models }: KeySettings, { routes, providers }: ConfiguredNames): string[] {
  return (models ?? []).flatMap((pattern) => {
    const provider = PROVIDER_PART.exec(pattern)?.[0];
    if (provider)
      return providers.some(globMatcher([provider]))
        ? []
        : `"${pattern}" names no provider. The providers are: ${providers.join(", ")}.`;
    const known = [...routes, ...providers.map((name) => `${name}/`)];
    if (pattern.includes("/") || known.some(globMatcher([pattern]))) return [];
    const others = routes.length ? `The routes are: ${routes.join(", ")}.` : "There are no routes.";
    return `"${pattern}" matches no route, so it allows only a model of that name. ${others}`;
  });
}
