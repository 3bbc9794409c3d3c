import { NATIVE_ADVISOR } from "../../core/advisors.ts";
import type { Advisor } from "../advisor.ts";
import type { ConsultationRequest } from "./consultation-request.ts";
import { failure } from "./failures.ts";

/** The most consultations in one round of an advisor that has no `max_uses`. They all read the same brief. */
const MOST_AT_ONCE = 4;

export type AdvisorUsesOptions = {
  /** Uses of Anthropic's tool earlier in this task. */
  readonly nativeUses: number;
  /** A side request, such as a compaction: the tools stay declared, but nothing is spent on advice. */
  readonly closed: boolean;
};

/** Holds a turn's advisors to their `max_uses`. */
export class AdvisorUses {
  readonly #options: AdvisorUsesOptions;
  readonly #uses = new Map<Advisor, number>();

  constructor(options: AdvisorUsesOptions) {
    this.#options = options;
  }

  /** Counts one round's requests, and refuses those over a limit. One that is already refused is no use. */
  admit(requests: readonly ConsultationRequest[]): ConsultationRequest[] {
    const { closed, nativeUses } = this.#options;
    let uncapped = 0;
    return requests.map((request) => {
      const { advisor, refusal } = request;
      const refused = { ...request, refusal: failure("max_uses_exceeded") };
      if (advisor.maxUses === Infinity && ++uncapped > MOST_AT_ONCE) return refused;
      if (refusal) return request;
      const uses = this.#uses.get(advisor) ?? (advisor.type === NATIVE_ADVISOR ? nativeUses : 0);
      if (closed || uses >= advisor.maxUses) return refused;
      this.#uses.set(advisor, uses + 1);
      return request;
    });
  }
}
