import { html, type Markup } from "./markup.ts";
import type { EvalSummary } from "./summary.ts";
import { dollars, labelOf, percent } from "./wording.ts";

const [WIDTH, HEIGHT] = [560, 330];
const [LEFT, RIGHT, TOP, BOTTOM] = [60, 525, 16, 280];
const STEPS = [0, 1, 2, 3, 4];
const LAST = STEPS.length - 1;

/** Shapes of different sizes, so that arms differ by more than colour, and show when they coincide. */
const SHAPES = [
  "M-8-8h16v16h-16z",
  "M-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0",
  "M0-7l7 7l-7 7l-7-7z",
  "M0-7l7 12h-14z",
  "M-2-7h4v5h5v4h-5v5h-4v-5h-5v-4h5z",
];
/** As many as the report's style has. It differs from the number of shapes, so the pairs don't soon repeat. */
const COLOURS = 6;

const shapeOf = (place: number) => SHAPES[place % SHAPES.length] as string;
const colourOf = (place: number) => `arm${place % COLOURS}`;

/** The mark of the arm at this place in the summary. */
export const markerOf = (place: number): Markup =>
  html`<svg class="marker ${colourOf(place)}" viewBox="-9 -9 18 18" aria-hidden="true"><path d="${shapeOf(place)}"/></svg>`;

function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8].find((factor) => factor * power >= least) ?? 10);
}

/** Cost against pass rate. An arm without both is left out, and the caption says so. */
export function plotOf(summary: EvalSummary): Markup {
  const points = Object.entries(summary.arms).flatMap(([arm, figures], place) => {
    const { pass_rate: rate, interval, cost_per_task_usd: cost, cost_complete } = figures;
    return rate === null || interval === null || cost === null || !(cost_complete || cost)
      ? []
      : [
          {
            arm,
            place,
            rate,
            interval,
            cost,
            label: `${labelOf(summary, arm)}${cost_complete ? "" : " (cost incomplete)"}`,
          },
        ];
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
    ({ place, rate, interval: [low, high], cost, label }) => html`<g class="${colourOf(place)}">
<title>${label}: ${percent(rate)} at ${dollars(cost)} a task</title>
<path class="whisker" d="M${x(cost) - 5} ${y(low)}h10h-5V${y(high)}h-5h10"/>
<path transform="translate(${x(cost)} ${y(rate)})" d="${shapeOf(place)}"/></g>`,
  );
  const missing = Object.keys(summary.arms)
    .filter((arm) => !points.some((point) => point.arm === arm))
    .map((arm) => ` ${labelOf(summary, arm)} has no pass rate or no known cost.`);
  return html`<figure><svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Pass rate against cost per task">
${grid}
<text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 4}" text-anchor="middle">Cost per task</text>
<text transform="translate(12 ${(TOP + BOTTOM) / 2}) rotate(-90)" text-anchor="middle">Pass rate</text>
${marks}</svg>
<figcaption>${points.map(({ place, label }) => html`<span>${markerOf(place)}${label}</span>`)}
<p class="muted">Up and to the left is better. Lines are 95% intervals.${missing}</p></figcaption></figure>`;
}
