import { advisorCallsHook } from "../advisor/hooks/advisor-calls.ts";
import { checkpointsHook } from "../advisor/hooks/checkpoints.ts";
import { forcedAdviceHook } from "../advisor/hooks/forced-advice.ts";
import type { LoopHook } from "../loop/hooks.ts";
import type { PreparedTurn } from "./prepare-turn.ts";

/** Makes a hook for one turn, or none if the turn has no use for it. */
type HookMaker = (turn: PreparedTurn) => LoopHook | undefined;

/** Everything that can happen around a turn's rounds, in the order in which it is called. */
const HOOKS: readonly HookMaker[] = [
  ({ advising }) => advising && advisorCallsHook(advising),
  ({ advising }) => advising && forcedAdviceHook(advising),
  ({ advising }) => advising && checkpointsHook(advising),
];

export const hooksFor = (turn: PreparedTurn): LoopHook[] => HOOKS.flatMap((make) => make(turn) ?? []);
