import { advisorCallsHook } from "../../advisor/hooks/advisor-calls.ts";
import { askedAdviceHook } from "../../advisor/hooks/asked-advice.ts";
import { checkpointsHook } from "../../advisor/hooks/checkpoints.ts";
import { forcedAdviceHook } from "../../advisor/hooks/forced-advice.ts";
import { handoverHook } from "../../advisor/hooks/handover.ts";
import { silenceHook } from "../../advisor/hooks/silence.ts";
import type { LoopHook } from "../../loop/hooks.ts";
import type { PreparedTurn } from "../turn/prepare-turn.ts";
import { carryAdviceHook } from "./carry-advice.ts";
import { checkCallsHook } from "./check-calls.ts";
import { describeImagesHook } from "./describe-images.ts";
import { showAdviceHook } from "./show-advice.ts";
import { taskBudgetHook } from "./task-budget.ts";
import { webSearchHook } from "./web-search.ts";

/** Makes a hook for one turn, or none if the turn has no use for it. */
type HookMaker = (turn: PreparedTurn) => LoopHook | undefined;

/** Everything that can happen around a turn's rounds, in the order in which it is called. */
const HOOKS: readonly HookMaker[] = [
  taskBudgetHook,
  webSearchHook,
  ({ advising }) => advising && advisorCallsHook(advising),
  carryAdviceHook,
  ({ advising }) => advising && askedAdviceHook(advising),
  ({ advising }) => advising && forcedAdviceHook(advising),
  ({ advising, tally }) => advising && silenceHook(tally),
  ({ route, speaker, request, executors, advisors, budget, tally }) =>
    route?.handoverTo && speaker.role === "main"
      ? handoverHook({ ...route.handoverTo, request, executors, advisors, budget, warnings: tally.warnings })
      : undefined,
  ({ advising }) => advising && checkpointsHook(advising),
  describeImagesHook,
  checkCallsHook,
  (turn) => turn.advising && turn.engine.live.hookFor(turn),
  showAdviceHook,
];

export const hooksFor = (turn: PreparedTurn): LoopHook[] => HOOKS.flatMap((make) => make(turn) ?? []);
