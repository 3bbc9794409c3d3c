import { setTimeout as sleep } from "node:timers/promises";
import { estimateParts, estimatePrompt } from "../core/estimate.ts";
import { streamedText } from "../core/events.ts";
import { Fault } from "../core/fault.ts";
import { objectOf } from "../core/json.ts";
import { isFunction, type ModelRequest } from "../core/request.ts";
import { isResult, type Part, text, textOf } from "../core/transcript.ts";
import { NO_TOKENS } from "../core/usage.ts";
import type { Provider } from "./provider.ts";

const WORD_MS = 15;

const PLAN = `[demo/advisor is a script, not a model.]
1. Find out what is there before you change it.
2. Make the smallest change that could work.
3. Check the result against what was asked for.`;

function executor({ tools, messages, toolChoice }: ModelRequest): Part[] {
  const label = "[demo/executor is a script, not a model.]";
  const advisor = tools.filter(isFunction).find((tool) => tool.name.includes("advisor"));
  const last = messages.at(-1);
  const result = last?.parts.findLast(isResult);
  if (result || last?.trigger) {
    const advised = textOf(result?.content ?? last?.parts ?? []).includes("demo/advisor is a script");
    const about = advised
      ? "The advisor gave me three steps. A real model would follow them"
      : "The consultation is over. A real model would read its result";
    return [text(`${about} and answer you here.`)];
  }
  if (!advisor || toolChoice?.mode === "none") return [text(`${label} Declare an advisor, and I will consult it.`)];
  const question = objectOf(advisor.schema?.properties).prompt
    ? { prompt: textOf(last?.parts ?? []).slice(0, 500) || "What now?" }
    : {};
  const call = { kind: "call", id: "call_demo", name: advisor.name, arguments: JSON.stringify(question) } as const;
  return [text(`${label} I will ask my advisor first.`), call];
}

const SCRIPTS = new Map<string, (request: ModelRequest) => Part[]>([
  ["executor", executor],
  ["advisor", () => [text(PLAN)]],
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
