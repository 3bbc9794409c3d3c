// The findings, in sentences.
import { FEWEST_TASKS, MARGIN } from "./choice.ts";
import type { Difference } from "./statistics.ts";
import type { ArmSummary, EvalSummary } from "./summary.ts";
import { dollars, percent, phraseOf, points } from "./wording.ts";

export type EvalVerdict = { readonly finding: string; readonly evidence: string };

/** A route's or a model's name keeps its case. */
const opening = (phrase: string) => phrase.replace(/^the /, "The ");

function verdictOn(arm: string, other: string, paired: Difference | null): EvalVerdict {
  if (!paired) return { finding: `${arm} can't be compared with ${other}.`, evidence: "No task has a grade for both." };
  const { tasks, difference, interval, better, worse, noise } = paired;
  const finding = noise
    ? `${arm}'s difference from ${other} can't be told from noise.`
    : `${arm} did ${difference > 0 ? "better" : "worse"} than ${other}.`;
  const size = `${points(difference)} points (95% interval ${interval.map(points).join(" to ")})`;
  return { finding, evidence: `${size}; tasks won ${better}, lost ${worse}, tied ${tasks - better - worse}.` };
}

/** The pair against each model alone, or else each arm against the baseline. */
export function verdictsOn(summary: EvalSummary): EvalVerdict[] {
  const { pair_against, against_baseline, baseline } = summary;
  const between = (arm: string, other: string, paired: Difference | null) =>
    verdictOn(opening(phraseOf(summary, arm)), phraseOf(summary, other), paired);
  return pair_against
    ? Object.entries(pair_against).map(([other, paired]) => between("pair", other, paired))
    : Object.entries(against_baseline).map(([arm, paired]) => between(arm, baseline, paired));
}

/** Which arm to choose, or why that can't be said. Undefined when there is only one. */
export function recommendationOf(summary: EvalSummary): EvalVerdict | undefined {
  const { arms, baseline, choice } = summary;
  if (Object.keys(arms).length < 2) return undefined;
  const [chosen, toBeat] = [phraseOf(summary, choice.arm ?? ""), phraseOf(summary, choice.to_beat)];
  const undecided = choice.undecided.map((arm) => phraseOf(summary, arm)).join(" and ");
  const standing = (name: string) => {
    const { pass_rate, cost_per_solved_usd: cost, priced } = arms[name] as ArmSummary;
    const price = priced && cost !== null ? ` at ${dollars(cost)} a solved task` : "";
    return `${opening(phraseOf(summary, name))} passed ${percent(pass_rate ?? 0)}${price}.`;
  };
  const margin = `${MARGIN * 100} points`;
  const standings = [...new Set([choice.arm ?? [], choice.undecided, choice.to_beat, baseline].flat())].map(standing);
  const after = (sentence: string) => [...standings, sentence].join(" ");
  switch (choice.reason) {
    case "best":
      return { finding: `Choose ${chosen}.`, evidence: after("Every other arm did worse, or cost no less.") };
    case "cheaper":
      return {
        finding: `Choose ${chosen}.`,
        evidence: after(`With 95% confidence, ${chosen} is at most ${margin} behind ${toBeat}.`),
      };
    case "too_few_tasks":
      return {
        finding: "The tasks are too few to tell which arm to choose.",
        evidence: undecided
          ? after(
              `Add tasks to learn how ${undecided} ${choice.undecided.length > 1 ? "compare" : "compares"} with ${toBeat}.`,
            )
          : `Every arm needs grades for at least ${FEWEST_TASKS} tasks. Two arms that tie on every task need 26 to be shown within ${margin}.`,
      };
    case "unknown_price":
      return {
        finding: "No arm can be chosen without prices.",
        evidence: `The cost of ${undecided} is unknown. Set each model's price under models in the config.`,
      };
    case "nothing_solved":
      return { finding: "No arm solved any task.", evidence: "Read the answers, and check the graders." };
  }
}
