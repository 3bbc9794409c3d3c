import type { TrialResult } from "../results/results.ts";
import { html, type Markup } from "./markup.ts";
import { markerOf, plotOf } from "./plot.ts";
import { type EvalSummary, type Evaluation, summariseEval, type TaskResults } from "./summary.ts";
import { type EvalVerdict, recommendationOf, verdictsOn } from "./verdicts.ts";
import { counted, figureRows, labelOf, notesOn, subjectOf } from "./wording.ts";

const SHOWN_CHARACTERS = 4000;

const STYLE = html`<style>
:root { color-scheme: light dark; --ink: #1c2128; --muted: #59636e; --line: #d8dee4; --card: #f6f8fa; --page: #fff;
  --pass: #116329; --fail: #b3261e }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --muted: #9aa4af; --line: #30363d; --card: #161b22;
  --page: #0d1117; --pass: #56d364; --fail: #ff8b82 } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 68rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem; margin: 0 } h2 { font-size: 1.15rem; margin: 2rem 0 .5rem } h3 { font-size: 1em; margin: 1rem 0 0 }
p { margin: .25rem 0 } figure { margin: 0 } .muted { color: var(--muted) }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); gap: 1rem 2rem;
  margin-top: 1.25rem }
.verdict, pre { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: .75rem 1rem }
pre { white-space: pre-wrap; margin: .25rem 0; font-size: 13px }
table { width: 100%; table-layout: fixed; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .45rem .4rem; border-bottom: 1px solid var(--line); text-align: right; vertical-align: top }
tr > :first-child { text-align: left } tbody th { font-weight: 400 }
.tasks thead th + th { width: clamp(7rem, 14vw, 9rem) }
summary { cursor: pointer; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.pass { color: var(--pass) } .fail { color: var(--fail) } .error { color: var(--muted) }
.arm0 { color: light-dark(#0969da, #58a6ff) } .arm1 { color: light-dark(#bc4c00, #f0883e) }
.arm2 { color: light-dark(#8250df, #bc8cff) } .arm3 { color: light-dark(#1b7c83, #39c5cf) }
.arm4 { color: light-dark(#bf3989, #ff9bce) } .arm5 { color: light-dark(#7d6b00, #d4c04a) }
.choice { margin-top: 1.25rem } .choice strong { font-size: 1.25rem } .figures tbody tr:first-child > * { font-weight: 700 }
.wide { overflow-x: auto } .wide table { min-width: calc((var(--arms) + 1) * 7.5rem) }
.beside { display: flex; flex-wrap: wrap; gap: 1rem 2rem; margin-top: 1.25rem }
.beside .wide { flex: 1 1 calc((var(--arms) + 1) * 8rem) } .beside figure { flex: 1 1 26rem; max-width: 40rem }
svg path { fill: currentColor } svg text { fill: var(--muted); font-size: 12px } .grid { stroke: var(--line) }
svg .whisker { fill: none; stroke: currentColor; stroke-width: 1.5 }
.marker { width: .8em; margin-right: .35em } figcaption span { margin-right: 1.25rem; white-space: nowrap }
</style>`;

const clipped = (text: string) => (text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);

function scoreCell(results: readonly TrialResult[], arm: string): Markup {
  const count = (outcome: TrialResult["outcome"]) =>
    results.filter((result) => result.arm === arm && result.outcome === outcome).length;
  const [passed, failed, errors] = [count("pass"), count("fail"), count("error")];
  const tone = passed && failed ? "mixed" : passed ? "pass" : "fail";
  const score = passed + failed ? html`<span class="${tone}">${passed}/${passed + failed}</span>` : "-";
  return html`<td>${score}${errors ? html`<div class="error">${counted(errors, "error")}</div>` : ""}</td>`;
}

const trialOf = (summary: EvalSummary, { arm, repeat, outcome, reason, answer }: TrialResult) =>
  html`<h3>${labelOf(summary, arm)}, repeat ${repeat}: <span class="${outcome}">${outcome}</span></h3>
${reason ? html`<p class="muted">${clipped(reason)}</p>` : ""}${answer ? html`<pre>${clipped(answer)}</pre>` : ""}`;

const taskRow = (summary: EvalSummary, { task, results }: TaskResults) =>
  html`<tr><td><details><summary><span class="muted">${task.id}</span> ${task.prompt.slice(0, 200)}</summary>
<pre>${clipped(task.prompt)}</pre>${results.map((result) => trialOf(summary, result))}</details></td>${Object.keys(summary.arms).map((arm) => scoreCell(results, arm))}</tr>`;

/** A model's id may break after a slash. */
const breakable = (name: string) => name.split(/(?<=\/)/).map((piece) => html`${piece}<wbr>`);

const card = ({ finding, evidence }: EvalVerdict) =>
  html`<div class="verdict"><strong>${finding}</strong><p>${evidence}</p></div>`;

/** One file, which runs no script and loads nothing. */
export function reportOf(evaluation: Evaluation): string {
  const summary = summariseEval(evaluation);
  const arms = Object.keys(summary.arms);
  const title = `Evaluation of ${summary.route ? `the route ${summary.route}` : counted(arms.length, "arm")}`;
  const heads = arms.map(
    (arm, place) => html`<th scope="col">${markerOf(place)}${breakable(labelOf(summary, arm))}</th>`,
  );
  const recommendation = recommendationOf(summary);
  const figures = figureRows(summary).map(
    ([name = "", ...cells]) =>
      html`<tr><th scope="row">${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`,
  );
  const notes = [...notesOn(summary)].map((note) => html`<li>${note}</li>`);
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>${STYLE}</head>
<body style="--arms: ${arms.length}"><h1>${title}</h1><p class="muted">${subjectOf(summary)}</p>
${recommendation ? html`<div class="choice">${card(recommendation)}</div>` : ""}
<div class="beside"><div class="wide">
<table class="figures"><thead><tr><td></td>${heads}</tr></thead><tbody>${figures}</tbody></table></div>
${plotOf(summary)}</div>
<div class="columns">${verdictsOn(summary).map(card)}</div>
${notes.length ? html`<ul>${notes}</ul>` : ""}
<h2>Passes by task</h2>
<div class="wide"><table class="tasks"><thead><tr><th scope="col">Task</th>${heads}</tr></thead>
<tbody>${evaluation.tasks.map((task) => taskRow(summary, task))}</tbody></table></div>
</body></html>
`.text;
}
