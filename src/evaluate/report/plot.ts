import { ARMS, type Arm } from "../results/results.ts";
import { html, type Markup } from "./markup.ts";
import type { EvalSummary } from "./summary.ts";
import { ARM_NAMES, dollars, percent } from "./wording.ts";

const [WIDTH, HEIGHT] = [560, 330];
const [LEFT, RIGHT, TOP, BOTTOM] = [60, 525, 16, 280];
const STEPS = [0, 1, 2, 3, 4];
const LAST = STEPS.length - 1;

/** Shapes of different sizes, so that arms differ by more than colour, and show when they coincide. */
const SHAPES: Record<Arm, string> = {
  executor: "M-8-8h16v16h-16z",
  pair: "M-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0",
  advisor: "M0-7l7 7l-7 7l-7-7z",
};

export const markerOf = (arm: Arm): Markup =>
  html`<svg class="marker ${arm}" viewBox="-9 -9 18 18" aria-hidden="true"><path d="${SHAPES[arm]}"/></svg>`;

function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8].find((factor) => factor * power >= least) ?? 10);
}

/** Cost against pass rate. An arm without both is left out, and the caption says so. */
export function plotOf({ arms }: EvalSummary): Markup {
  const points = ARMS.flatMap((arm) => {
    const { pass_rate: rate, interval, cost_per_task_usd: cost, cost_complete } = arms[arm];
    return rate === null || interval === null || cost === null || !(cost_complete || cost)
      ? []
      : [{ arm, rate, interval, cost, label: `${ARM_NAMES[arm]}${cost_complete ? "" : " (cost incomplete)"}` }];
  });
  if (!points.length) return html`<p class="muted">No arm has both a pass rate and a known cost to plot.</p>`;
  const step = roundStep((Math.max(...points.map(({ cost }) => cost)) || 0.01) / LAST);
  const x = (cost: number) => Math.round(LEFT + (cost / (step * LAST)) * (RIGHT - LEFT));
  const y = (rate: number) => Math.round(BOTTOM - rate * (BOTTOM - TOP));
  const grid = STEPS.map(
    (index) => html`<path class="grid" d="M${LEFT} ${y(index / LAST)}H${RIGHT}"/>
<text x="${LEFT - 12}" y="${y(index / LAST) + 4}" text-anchor="end">${percent(index / LAST)}</text>
<text x="${x(index * step)}" y="${BOTTOM + 22}" text-anchor="middle">${dollars(index * step)}</text>`,
  );
  const marks = points.map(
    ({ arm, rate, interval: [low, high], cost, label }) => html`<g class="${arm}">
<title>${label}: ${percent(rate)} at ${dollars(cost)} a task</title>
<path class="whisker" d="M${x(cost) - 5} ${y(low)}h10h-5V${y(high)}h-5h10"/>
<path transform="translate(${x(cost)} ${y(rate)})" d="${SHAPES[arm]}"/></g>`,
  );
  const missing = ARMS.filter((arm) => !points.some((point) => point.arm === arm)).map(
    (arm) => ` ${ARM_NAMES[arm]} has no pass rate or no known cost.`,
  );
  return html`<figure><svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Pass rate against cost per task">
${grid}
<text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 4}" text-anchor="middle">Cost per task</text>
<text transform="translate(12 ${(TOP + BOTTOM) / 2}) rotate(-90)" text-anchor="middle">Pass rate</text>
${marks}</svg>
<figcaption>${points.map(({ arm, label }) => html`<span>${markerOf(arm)}${label}</span>`)}
<p class="muted">Up and to the left is better. Lines are 95% intervals.${missing}</p></figcaption></figure>`;
}
