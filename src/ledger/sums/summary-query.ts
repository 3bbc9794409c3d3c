import * as z from "zod";

export const GROUPINGS = ["day", "route", "model", "provider", "key", "trigger", "arm", "conversation"] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** What each table of sums is kept by. The first that has all of a query's groupings answers it. */
const KEPT_BY = {
  daily_usage: ["day", "route", "model", "provider", "key"],
  trigger_usage: ["day", "route", "model", "provider", "key", "trigger"],
  arm_usage: ["day", "key", "arm"],
  conversation_usage: ["conversation", "key"],
} satisfies Record<string, Grouping[]>;

export const tableFor = (by: readonly Grouping[]) =>
  (Object.keys(KEPT_BY) as (keyof typeof KEPT_BY)[]).find((table) =>
    by.every((grouping) => (KEPT_BY[table] as Grouping[]).includes(grouping)),
  );

const day = z.iso.date("expected a date such as 2027-01-31");

export const summaryQuery = z
  .strictObject({
    by: z
      .string()
      .transform((list) => [...new Set(list.split(",").map((grouping) => grouping.trim()))])
      .pipe(
        z.custom<Grouping[]>((list) => z.enum(GROUPINGS).array().safeParse(list).success, {
          error: `expected one or more of ${GROUPINGS.join(", ")}, with commas between`,
        }),
      )
      .refine(tableFor, "arm goes only with day and key, and conversation only with key")
      .prefault("route"),
    /** Days in UTC, both included. */
    since: day.optional(),
    until: day.optional(),
    route: z.string().optional(),
    model: z.string().optional(),
    key: z.string().optional(),
    conversation: z.string().optional(),
    /** By default the latest conversation comes first, and other rows are in the order of their names. */
    sort: z.enum(["recent", "cost"]).optional(),
    /** By default only conversations are limited. Other rows are limited only along with `sort` or `offset`. */
    limit: z.coerce.number().int().min(1).max(10_000).optional(),
    offset: z.coerce.number().int().min(0).max(1e9).optional(),
  })
  .refine(({ since, until }) => !since || !until || since <= until, {
    path: ["until"],
    error: "the last day is before the first",
  })
  .refine(({ by, model }) => model === undefined || !(by.includes("conversation") || by.includes("arm")), {
    path: ["model"],
    error: "conversations and arms can't be filtered by model",
  })
  .refine(({ by, conversation }) => conversation === undefined || by.includes("conversation"), {
    path: ["conversation"],
    error: "only a list by conversation can be filtered by one",
  })
  .refine(({ by, sort }) => sort !== "recent" || by.includes("conversation") || by.includes("day"), {
    path: ["sort"],
    error: "only a list by day or by conversation can be sorted by recent",
  });
export type SummaryQuery = z.infer<typeof summaryQuery>;
