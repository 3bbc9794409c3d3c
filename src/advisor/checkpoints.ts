import { currentTask, wasCompacted } from "../clients/task.ts";
import { globMatcher } from "../core/globs.ts";
import {
  type Call,
  isCall,
  isMedia,
  isResult,
  type Message,
  type Result,
  type Trigger,
  textOf,
} from "../core/transcript.ts";

export type CheckpointSettings = {
  readonly before_tools?: readonly string[];
  readonly stuck?: number;
  readonly done?: boolean;
};

export const hasCheckpoints = (settings?: CheckpointSettings): settings is CheckpointSettings =>
  Boolean(settings?.before_tools?.length || settings?.stuck || settings?.done);

const fired = (task: readonly Message[], trigger: Trigger) => task.some((message) => message.trigger === trigger);

/** Chat and Responses have no error flag, so there a failure is known by how agents word it. */
const FAILURE =
  /^\s*(?:<tool_use_error>|error\b|\{\s*"error"\s*:(?!\s*(?:null|false|""))|traceback \(most)|^(?:process exited with code|exit code:?) [1-9]/im;

const failed = (result: Result): boolean =>
  result.isError ?? (result.wire?.dialect !== "messages" && FAILURE.test(textOf(result.content, "\n").slice(0, 200)));

/** Codex heads each result with an id and a duration that never repeat. */
const NOISE = /^(?:Chunk ID|Wall time):.*\n/gm;

/** Equal for a call and result that repeat. Screenshots differ only in their images. */
const stepOf = ({ namespace, name, arguments: input }: Call, { content }: Result): string =>
  [
    namespace,
    name,
    input,
    textOf(content).replace(NOISE, ""),
    ...content.filter(isMedia).flatMap(({ source }) => Object.values(source)),
  ].join("\n");

/** Says when a checkpoint is due. All that it needs is in the transcript, where each firing leaves a mark. */
export class Checkpoints {
  readonly #settings: CheckpointSettings;
  readonly #watched?: (name: string) => boolean;
  readonly #isAdvisor: (call: Call) => boolean;

  constructor(settings: CheckpointSettings, isAdvisor: (call: Call) => boolean) {
    this.#settings = settings;
    this.#isAdvisor = isAdvisor;
    if (settings.before_tools?.length) this.#watched = globMatcher(settings.before_tools);
  }

  /** Whether `before_tools` could still fire in this task. */
  watchesCalls(transcript: readonly Message[]): boolean {
    return this.#watched !== undefined && !fired(currentTask(transcript), "before_tools");
  }

  /** The checkpoint for a round that ends with these calls for the client, or with none. */
  afterRound(calls: readonly Call[], transcript: readonly Message[]): Trigger | undefined {
    if (calls.length) {
      const isWatched = ({ name, namespace }: Call) =>
        this.#watched?.(name) || (namespace && this.#watched?.(`${namespace}__${name}`));
      return calls.some(isWatched) && this.watchesCalls(transcript) ? "before_tools" : undefined;
    }
    const task = currentTask(transcript);
    if (!this.#settings.done || fired(task, "done")) return undefined;
    const usedTools = task.some(({ parts }) => parts.some((part) => isCall(part) && !this.#isAdvisor(part)));
    return usedTools || wasCompacted(transcript) ? "done" : undefined;
  }

  isStuck(transcript: readonly Message[]): boolean {
    const { stuck } = this.#settings;
    if (!stuck) return false;
    const calls = new Map<string, Call>();
    let [repeats, errors, last] = [0, 0, ""];
    let [repeatsAdvised, errorsAdvised] = [false, false];
    for (const message of currentTask(transcript)) {
      if (message.trigger === "stuck") [repeatsAdvised, errorsAdvised] = [true, errors > 0];
      // Calls that were withheld have error results, but never ran.
      if (message.trigger === "before_tools" && message.parts.length) [repeats, errors] = [0, 0];
      for (const call of message.parts.filter(isCall)) calls.set(call.id, call);
      for (const result of message.parts.filter(isResult)) {
        const call = calls.get(result.callId);
        if (!call || this.#isAdvisor(call)) continue;
        const step = stepOf(call, result);
        [repeats, errors] = [step === last ? repeats + 1 : 1, failed(result) ? errors + 1 : 0];
        [repeatsAdvised, errorsAdvised] = [repeatsAdvised && step === last, errorsAdvised && errors > 0];
        last = step;
      }
    }
    return (repeats >= stuck || errors >= stuck) && !repeatsAdvised && !errorsAdvised;
  }
}

/** Anything but a reply that begins with APPROVE asks for a revision. Advice is a numbered list, so `1.` may lead. */
export const approves = (advice: string): boolean =>
  /^(?:[\s*_#>`~"'[(+-]|1[.)])*approved?(?![a-z])/i.test(advice.slice(0, 1000));
