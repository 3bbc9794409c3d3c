import * as z from "zod";

/** In US dollars per million tokens. */
const price = z.object({
  input: z.number(),
  output: z.number(),
  cache_read: z.number(),
  cache_write: z.number(),
  cache_write_1h: z.number(),
});

/** What an agent must know of a route, as `GET /v1/models` gives it. What the gateway doesn't know is left out. */
export const routeDescription = z.object({
  name: z.string(),
  executor: z.string(),
  advisors: z.array(z.string()),
  context_window: z.number().optional(),
  max_output: z.number().optional(),
  /** By the name that replies give a model: the route's for its executor, and each advisor's own. */
  prices: z.record(z.string(), price),
});
