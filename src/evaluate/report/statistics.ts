// The unit is the task. Its score is the share of its repeats that passed, so repeats never pose as more tasks.

export type Interval = readonly [low: number, high: number];

/** For 95%. */
const Z = 1.959964;
const LEVEL = 0.05;
/** The exact test counts differences in twelfths, which keeps its table small. Rounding leaves it valid. */
const STEPS = 12;

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const mean = (values: readonly number[]): number | null => (values.length ? sum(values) / values.length : null);

export function median(values: readonly number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  return mean(sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1));
}

/** Wilson's interval. Scores between 0 and 1 vary less than passes and fails do, so for them it errs wide. */
export function passInterval(scores: readonly number[]): Interval | null {
  const rate = mean(scores);
  if (rate === null) return null;
  const pull = Z ** 2 / scores.length;
  const reach = Math.sqrt(pull * rate * (1 - rate) + pull ** 2 / 4);
  const bound = (offset: number) => (rate + pull / 2 + offset) / (1 + pull);
  return [rate === 0 ? 0 : bound(-reach), rate === 1 ? 1 : bound(reach)];
}

/**
 * The exact two-sided sign-flip test: how often the tasks would lean this far if each difference were as likely to
 * have gone the other way. Sizes count, so slight wobbles between repeats can't outvote tasks that changed outright.
 */
function signFlipTest(differences: readonly number[]): number {
  const twelfths = differences.map((each) => Math.round(Math.abs(each) * STEPS));
  // A larger unit gives the same answer from a smaller table. With one repeat, it is a whole task.
  const unit = [12, 6, 4, 3, 2].find((size) => twelfths.every((each) => each % size === 0)) ?? 1;
  const steps = twelfths.map((each) => each / unit);
  const ahead = sum(steps.filter((_, task) => (differences[task] as number) > 0));
  // The chance of each total for one side, up to that of the side that is behind.
  const chances = new Float64Array(Math.min(ahead, sum(steps) - ahead) + 1).fill(1, 0, 1);
  for (const step of steps.filter(Boolean)) {
    for (let total = chances.length - 1; total >= 0; total--)
      chances[total] = ((chances[total] as number) + (total < step ? 0 : (chances[total - step] as number))) / 2;
  }
  return Math.min(1, 2 * sum([...chances]));
}

export type Difference = {
  /** Those that both arms have a grade for. */
  readonly tasks: number;
  readonly difference: number;
  readonly interval: Interval;
  readonly better: number;
  readonly worse: number;
  readonly p_value: number;
  readonly noise: boolean;
};

/**
 * Takes each task's difference in score. The interval is Bonett and Price's, which adds one win and one loss. It is
 * stretched to zero when the exact test can't rule zero out, so that the two never disagree on few tasks.
 */
export function pairedDifference(differences: readonly number[]): Difference | null {
  const difference = mean(differences);
  if (difference === null) return null;
  const padded = [...differences, 1, -1];
  const centre = sum(padded) / padded.length;
  const reach = (Z * Math.sqrt(sum(padded.map((each) => (each - centre) ** 2)))) / padded.length;
  const better = differences.filter((each) => each > 0).length;
  const worse = differences.filter((each) => each < 0).length;
  const p_value = signFlipTest(differences);
  const held = p_value < LEVEL ? [difference] : [difference, 0];
  const low = Math.max(-1, Math.min(centre - reach, ...held));
  const high = Math.min(1, Math.max(centre + reach, ...held));
  const noise = low <= 0 && high >= 0;
  return { tasks: differences.length, difference, interval: [low, high], better, worse, p_value, noise };
}
