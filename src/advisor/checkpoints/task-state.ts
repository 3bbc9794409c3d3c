import { currentTask } from "../../clients/transcript/task.ts";
import type { Call, Message, Result } from "../../core/transcript.ts";
import { isWithheld } from "../../loop/withheld.ts";

export type TaskStep = { readonly call: Call; readonly result: Result };

/** One reply's calls to the client's tools, with their results. `at` is the place of its first result in the task. */
export type TaskRound = { readonly steps: readonly TaskStep[]; readonly at: number };

/** The current task, as a checkpoint sees it. It reads no text, and finds the rounds only if they are asked for. */
export class TaskState {
  readonly transcript: readonly Message[];
  /** What has happened since a person last spoke. */
  readonly messages: readonly Message[];
  readonly #isOurs: (call: Call) => boolean;
  #rounds?: TaskRound[];

  /** `isOurs` picks the calls that the gateway answers, which are no part of the work. */
  constructor(transcript: readonly Message[], isOurs: (call: Call) => boolean = () => false) {
    this.transcript = transcript;
    this.messages = currentTask(transcript);
    this.#isOurs = isOurs;
  }

  /** The rounds whose calls ran, in order. */
  get rounds(): readonly TaskRound[] {
    this.#rounds ??= this.roundsIn(this.messages);
    return this.#rounds;
  }

  /** The rounds after the last message that `isMark` picks, or all if there is none. */
  roundsSince(isMark: (message: Message) => boolean): readonly TaskRound[] {
    const mark = this.messages.findLastIndex(isMark);
    return mark < 0 ? this.rounds : this.rounds.slice(this.rounds.findLastIndex(({ at }) => at < mark) + 1);
  }

  count(isMark: (message: Message) => boolean): number {
    return this.messages.filter(isMark).length;
  }

  roundsIn(messages: readonly Message[]): TaskRound[] {
    const calls = new Map<string, Call>();
    const rounds: TaskRound[] = [];
    let steps: TaskStep[] = [];
    messages.forEach(({ role, parts }, at) => {
      if (role === "assistant") steps = [];
      for (const part of parts) {
        if (part.kind === "call" && !this.#isOurs(part)) calls.set(part.id, part);
        if (part.kind !== "result") continue;
        const call = calls.get(part.callId);
        if (!call || isWithheld(part)) continue;
        if (!steps.length) rounds.push({ steps, at });
        steps.push({ call, result: part });
      }
    });
    return rounds;
  }
}
