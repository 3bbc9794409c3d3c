import { ENDED } from "../../store/tables.ts";

/** A worker has the run, or soon will. */
export const WORKING = ["planning", "running"] as const;
export const RUN_STATUSES = [...WORKING, "needs_input", "needs_approval", "needs_results", "paused", ...ENDED] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export const isWorking = (status: string): boolean => WORKING.some((each) => each === status);
export const hasEnded = (status: string): boolean => ENDED.some((each) => each === status);
export const waitsForPerson = (status: string): boolean => status === "needs_input" || status === "needs_approval";
