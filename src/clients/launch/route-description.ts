import type * as z from "zod";
import type { routeDescription } from "./route-schema.ts";

export type RouteDescription = z.infer<typeof routeDescription>;

export const pairOf = ({ executor, advisors }: RouteDescription): string =>
  advisors.length ? `${executor}, advised by ${advisors.join(" and ")}` : executor;

/** What Claude Code and opencode ask for at most, unless told less. */
const USUAL_OUTPUT = 32_000;

/** Agents keep this much of the context free for the reply, so it must leave room for a prompt. */
export const replyRoom = ({ context_window, max_output }: RouteDescription): number | undefined =>
  context_window ? Math.min(max_output ?? USUAL_OUTPUT, USUAL_OUTPUT, Math.ceil(context_window / 4)) : max_output;
