import { setTimeout as sleep } from "node:timers/promises";
import { estimateParts, estimatePrompt } from "../core/estimate.ts";
import { streamedText } from "../core/events.ts";
import { Fault } from "../core/fault.ts";
import { objectOf } from "../core/json.ts";
import { isFunction, type ModelRequest } from "../core/request.ts";
import { isCall, isResult, type Part, text, textOf } from "../core/transcript.ts";
import { NO_TOKENS } from "../core/usage.ts";
import type { Provider } from "./provider.ts";

const WORD_MS = 15;

const EXECUTOR_LABEL = "[demo/executor is a script, not a model.]";
const ADVISOR_LABEL = "[demo/advisor is a script, not a model.]";

const PLAN = `${ADVISOR_LABEL}
1. Find out what is there before you change it.
2. Make the smallest change that could work.
3. Check the result against what was asked for.`;

const REVIEW = `REVISE. ${ADVISOR_LABEL} Check the work before you call it done.`;

const isAdvisorTool = ({ name }: { readonly name: string }) => name.includes("advisor");

/** Consults once, and never calls a client's tool: a real agent would run the call. */
function executor({ tools, messages, toolChoice }: ModelRequest): Part[] {
  const last = messages.at(-1);
  const result = last?.parts.findLast(isResult);
  const hasConsulted = last?.trigger || (result && messages.at(-2)?.parts.filter(isCall).some(isAdvisorTool));
  if (hasConsulted) return [text(`${reactionTo(textOf(result?.content ?? last?.parts ?? []))} and answer you here.`)];
  if (result) return [text(`${EXECUTOR_LABEL} I think that I have finished.`)];
  const tool = tools.filter(isFunction).find(isAdvisorTool);
  if (!tool || toolChoice?.mode === "none")
    return [text(`${EXECUTOR_LABEL} Declare an advisor, and I will consult it.`)];
  const question = objectOf(tool.schema?.properties).prompt
    ? { prompt: textOf(last?.parts ?? []).slice(0, 500) || "What now?" }
    : {};
  const call = { kind: "call", id: "call_demo", name: tool.name, arguments: JSON.stringify(question) } as const;
  return [text(`${EXECUTOR_LABEL} I will ask my advisor first.`), call];
}

function reactionTo(advice: string): string {
  if (advice.includes(REVIEW)) return "The advisor sent me back. A real model would check its work";
  if (advice.includes(ADVISOR_LABEL)) return "The advisor gave me three steps. A real model would follow them";
  return "The consultation is over. A real model would read its result";
}

/** Gives a plan, or sends the work back if it is asked for a checkpoint's verdict. */
function advisor({ messages }: ModelRequest): Part[] {
  const asked = textOf(messages.at(-1)?.parts ?? []);
  const wantsVerdict = asked.slice(asked.lastIndexOf("<ask>")).includes("REVISE");
  return [text(wantsVerdict ? REVIEW : PLAN)];
}

const SCRIPTS = new Map<string, (request: ModelRequest) => Part[]>([
  ["executor", executor],
  ["advisor", advisor],
]);

export const DEMO_MODELS = [...SCRIPTS.keys()].map((model) => `demo/${model}`);

/** Scripted models that say they are scripted, so that the gateway can be tried without a key. */
export const demoProvider: Provider = {
  name: "demo",
  dialect: "chat",
  profile: { price: { input: 0, output: 0 }, context_window: 200_000 },
  async send({ request, signal }, sink) {
    const parts = SCRIPTS.get(request.model)?.(request);
    if (!parts) throw new Fault("model_not_found", `The demo models are ${DEMO_MODELS.join(" and ")}.`);
    await sink([{ type: "start" }]);
    for (const part of parts) {
      await sink([{ type: "open", part }]);
      for (const word of streamedText(part).split(/(?<= )/)) {
        if (request.stream && part.kind === "text") await sleep(WORD_MS, undefined, { signal });
        await sink([{ type: "delta", text: word }]);
      }
      await sink([{ type: "close", part }]);
    }
    return { stop: "end", usage: { ...NO_TOKENS, input: estimatePrompt(request), output: estimateParts(parts) } };
  },
};
