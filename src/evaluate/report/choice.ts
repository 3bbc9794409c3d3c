// Which arm to choose: the cheapest per solved task, among those that are shown to solve about as many.
import type { Difference } from "./statistics.ts";

/** An arm is as good as another if it is, with 95% confidence, at most this far behind in pass rate. */
export const MARGIN = 0.1;
/** With fewer tasks, no difference can be told from noise. */
export const FEWEST_TASKS = 6;

export type Contender = {
  readonly name: string;
  readonly tasks: number;
  readonly pass_rate: number | null;
  readonly cost_per_solved_usd: number | null;
  readonly priced: boolean;
};

export type ArmChoice = {
  /** Null unless `reason` is `best` or `cheaper`. */
  readonly arm: string | null;
  /**
   * `best`: the arm to beat is the one to choose. `cheaper`: another is as good, and costs less.
   * The rest say why there is no answer.
   */
  readonly reason: "best" | "cheaper" | "too_few_tasks" | "unknown_price" | "nothing_solved";
  /** The baseline, or the best of the arms that did better than it. */
  readonly to_beat: string;
  /** The arms that more tasks, or a price, could make the choice. */
  readonly undecided: readonly string[];
};

const costOf = (arm: Contender) => arm.cost_per_solved_usd ?? Infinity;
const isAhead = (paired: Difference | null) => paired !== null && !paired.noise && paired.difference > 0;

/** `compare` gives the first arm's difference from the second. */
export function chooseArm(
  arms: readonly Contender[],
  baseline: string,
  compare: (arm: string, other: string) => Difference | null,
): ArmChoice {
  const ahead = arms.filter(({ name }) => isAhead(compare(name, baseline)));
  const [best] = ahead.toSorted((a, b) => (b.pass_rate ?? 0) - (a.pass_rate ?? 0) || costOf(a) - costOf(b));
  const toBeat = best ?? (arms.find(({ name }) => name === baseline) as Contender);
  const none = (reason: ArmChoice["reason"], open: readonly Contender[] = []): ArmChoice => ({
    arm: null,
    reason,
    to_beat: toBeat.name,
    undecided: open.map(({ name }) => name),
  });
  if (arms.some(({ tasks }) => tasks < FEWEST_TASKS)) return none("too_few_tasks");
  if (!arms.some(({ pass_rate }) => pass_rate)) return none("nothing_solved");

  const rivals = arms
    .filter((arm) => arm !== toBeat)
    .map((arm) => {
      const paired = compare(arm.name, toBeat.name);
      const asGood = paired !== null && paired.interval[0] >= -MARGIN;
      return { arm, asGood, worse: paired !== null && !paired.noise && !asGood, lead: paired?.difference ?? 0 };
    })
    .filter(({ worse }) => !worse);
  const unpriced = [toBeat, ...rivals.map(({ arm }) => arm)].filter(({ priced }) => !priced);
  if (rivals.length && unpriced.length) return none("unknown_price", unpriced);

  const good = [toBeat, ...rivals.filter(({ asGood }) => asGood).map(({ arm }) => arm)];
  const cheapest = good.reduce((least, arm) => (costOf(arm) < costOf(least) ? arm : least));
  // One may be as good and cheaper still, or well ahead, and the tasks don't show whether it is.
  const open = rivals.filter(({ arm, lead }) => arm !== cheapest && (costOf(arm) < costOf(cheapest) || lead > MARGIN));
  if (open.length)
    return none(
      "too_few_tasks",
      open.map(({ arm }) => arm),
    );
  return { arm: cheapest.name, reason: cheapest === toBeat ? "best" : "cheaper", to_beat: toBeat.name, undecided: [] };
}
