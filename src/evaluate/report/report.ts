import { ARMS, type Arm, type TrialResult } from "../results/results.ts";
import { html, type Markup } from "./markup.ts";
import { markerOf, plotOf } from "./plot.ts";
import { type Evaluation, summariseEval, type TaskResults } from "./summary.ts";
import { ARM_NAMES, counted, figureRows, notesOn, subjectOf, verdictsOn } from "./wording.ts";

const SHOWN_CHARACTERS = 4000;

const STYLE = html`<style>
:root { color-scheme: light dark; --ink: #1c2128; --muted: #59636e; --line: #d8dee4; --card: #f6f8fa; --page: #fff;
  --pass: #116329; --fail: #b3261e; --executor: #0969da; --pair: #bc4c00; --advisor: #8250df }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --muted: #9aa4af; --line: #30363d; --card: #161b22;
  --page: #0d1117; --pass: #56d364; --fail: #ff8b82; --executor: #58a6ff; --pair: #f0883e; --advisor: #bc8cff } }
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
thead td { width: 28% } .tasks thead th + th { width: min(9rem, 19vw) }
summary { cursor: pointer; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.pass { color: var(--pass) } .fail { color: var(--fail) } .error { color: var(--muted) }
.executor { color: var(--executor) } .pair { color: var(--pair) } .advisor { color: var(--advisor) }
svg path { fill: currentColor } svg text { fill: var(--muted); font-size: 12px } .grid { stroke: var(--line) }
svg .whisker { fill: none; stroke: currentColor; stroke-width: 1.5 }
.marker { width: .8em; margin-right: .35em } figcaption span { margin-right: 1.25rem; white-space: nowrap }
</style>`;

const ARM_HEADS = ARMS.map((arm) => html`<th scope="col">${markerOf(arm)}${ARM_NAMES[arm]}</th>`);

const clipped = (text: string) => (text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);

function scoreCell(results: readonly TrialResult[], arm: Arm): Markup {
  const count = (outcome: TrialResult["outcome"]) =>
    results.filter((result) => result.arm === arm && result.outcome === outcome).length;
  const [passed, failed, errors] = [count("pass"), count("fail"), count("error")];
  const tone = passed && failed ? "mixed" : passed ? "pass" : "fail";
  const score = passed + failed ? html`<span class="${tone}">${passed}/${passed + failed}</span>` : "-";
  return html`<td>${score}${errors ? html`<div class="error">${counted(errors, "error")}</div>` : ""}</td>`;
}

const trialOf = ({ arm, repeat, outcome, reason, answer }: TrialResult) =>
  html`<h3>${ARM_NAMES[arm]}, repeat ${repeat}: <span class="${outcome}">${outcome}</span></h3>
${reason ? html`<p class="muted">${clipped(reason)}</p>` : ""}${answer ? html`<pre>${clipped(answer)}</pre>` : ""}`;

const taskRow = ({ task, results }: TaskResults) =>
  html`<tr><td><details><summary><span class="muted">${task.id}</span> ${task.prompt.slice(0, 200)}</summary>
<pre>${clipped(task.prompt)}</pre>${results.map(trialOf)}</details></td>${ARMS.map((arm) => scoreCell(results, arm))}</tr>`;

/** One file, which runs no script and loads nothing. */
export function reportOf(evaluation: Evaluation): string {
  const summary = summariseEval(evaluation);
  const title = `Evaluation of the route ${summary.route}`;
  const verdicts = verdictsOn(summary).map(
    ({ finding, evidence }) => html`<div class="verdict"><strong>${finding}</strong><p>${evidence}</p></div>`,
  );
  const figures = figureRows(summary).map(
    ([name = "", ...cells]) =>
      html`<tr><th scope="row">${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`,
  );
  const notes = [...notesOn(summary)].map((note) => html`<li>${note}</li>`);
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>${STYLE}</head>
<body><h1>${title}</h1><p class="muted">${subjectOf(summary)}</p>
<div class="columns">${verdicts}</div>
${notes.length ? html`<ul>${notes}</ul>` : ""}
<div class="columns">${plotOf(summary)}
<table><thead><tr><td></td>${ARM_HEADS}</tr></thead><tbody>${figures}</tbody></table></div>
<h2>Passes by task</h2>
<table class="tasks"><thead><tr><th scope="col">Task</th>${ARM_HEADS}</tr></thead>
<tbody>${evaluation.tasks.map(taskRow)}</tbody></table>
</body></html>
`.text;
}
