import { estimateText } from "../../../core/estimate.ts";

export type AllowanceOptions = {
  /** Tokens for each of the first few texts, which are sure of theirs. */
  readonly newest: readonly number[];
  /** Tokens for each one after those, while they have taken less than `total` together. */
  readonly each: number;
  readonly total: number;
};

/** Room in a brief for texts of one kind, which are offered newest first. */
export class Allowance {
  readonly #options: AllowanceOptions;
  #taken = 0;
  #spent = 0;

  constructor(options: AllowanceOptions) {
    this.#options = options;
  }

  /** The most tokens to show of this text; 0 once the room is used up. */
  take(text: string): number {
    const { newest, each, total } = this.#options;
    const assured = newest[this.#taken++];
    if (assured !== undefined) return assured;
    if (this.#spent >= total) return 0;
    this.#spent += Math.min(each, estimateText(text));
    return each;
  }
}
