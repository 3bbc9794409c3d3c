import { expect, test } from "vitest";
import { median, pairedDifference, passInterval, sum } from "../../src/evaluate/report/statistics.ts";

const times = (count, value) => Array(count).fill(value);
const differences = (better, worse, same) => [...times(better, 1), ...times(worse, -1), ...times(same, 0)];
const factorial = (count) => (count ? count * factorial(count - 1) : 1);

test.each([
  [0, 10, 0, 0.2775],
  [5, 10, 0.2366, 0.7634],
  [10, 10, 0.7225, 1],
  [81, 263, 0.2553, 0.3662],
])("gives Wilson's interval for %i of %i", (passes, count, low, high) => {
  const scores = [...times(passes, 1), ...times(count - passes, 0)];
  expect(passInterval(scores)).toEqual([expect.closeTo(low, 3), expect.closeTo(high, 3)]);
});

test.each([
  [0, 0, 10, 1, true],
  [5, 0, 0, 0.0625, true],
  [6, 0, 0, 0.03125, false],
  [0, 6, 4, 0.03125, false],
  [9, 1, 10, 0.02148, false],
  [8, 2, 10, 0.10938, true],
  [2000, 2000, 0, 1, true],
])("judges %i wins, %i losses and %i ties", (better, worse, same, p, noise) => {
  const paired = pairedDifference(differences(better, worse, same));
  expect(paired).toMatchObject({ better, worse, p_value: expect.closeTo(p, 4), noise });
  expect(paired.interval[0] <= 0 && paired.interval[1] >= 0).toBe(noise);
});

test.each([1, 2, 3, 4, 6, 12])("gives the same p when every difference is 1/%i", (repeats) => {
  expect(pairedDifference(differences(8, 2, 10).map((each) => each / repeats)).p_value).toBe(112 / 1024);
});

test("weighs differences by their size, so that wobbles between repeats don't hide a real change", () => {
  const wobbles = [...times(20, 1 / 4), ...times(20, -1 / 4)];
  expect(pairedDifference(wobbles)).toMatchObject({ p_value: 1, noise: true });
  expect(pairedDifference([...wobbles, ...times(12, 1)])).toMatchObject({ better: 32, worse: 20, noise: false });
  // Of the 16 ways to sign these, 4 lean as far: the last alone or none against the rest, either way.
  expect(pairedDifference([1, 1, 1 / 2, -1 / 4]).p_value).toBe(4 / 16);
});

/** The exact chance of an event, over every way in which the tasks can fall. */
function chanceOf(count, [win, lose], happens) {
  const upTo = (last) => Array.from({ length: last + 1 }, (_, index) => index);
  const chances = upTo(count).flatMap((better) =>
    upTo(count - better).map((worse) => {
      const same = count - better - worse;
      const ways = factorial(count) / factorial(better) / factorial(worse) / factorial(same);
      const chance = ways * win ** better * lose ** worse * (1 - win - lose) ** same;
      return happens(pairedDifference(differences(better, worse, same))) ? chance : 0;
    }),
  );
  return sum(chances);
}

test.each([3, 10, 30, 60])("takes equal arms for different at most 1 time in 20, on %i tasks", (count) => {
  for (const rate of [0.05, 0.25, 0.5]) expect(chanceOf(count, [rate, rate], ({ noise }) => !noise)).toBeLessThan(0.05);
});

test.each([5, 20, 60])("covers the true difference about 19 times in 20 or more, on %i tasks", (count) => {
  for (const [win, lose] of [
    [0.1, 0],
    [0.3, 0.1],
    [0.05, 0.6],
  ]) {
    const covers = ({ interval: [low, high] }) => low <= win - lose && win - lose <= high;
    expect(chanceOf(count, [win, lose], covers)).toBeGreaterThan(0.94);
  }
});

test("takes the median of odd, even and empty lists", () => {
  expect([[10, 9, 1], [10, 1, 2, 4], []].map(median)).toEqual([9, 3, null]);
});
