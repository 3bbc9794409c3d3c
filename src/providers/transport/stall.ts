import { LimitExceeded } from "./post.ts";

/** Notices a provider that keeps its connection busy and says nothing, which the connection's own timeout can't. */
export class StallWatch {
  readonly #idleMs: number;
  #since = performance.now();

  constructor(idleMs: number) {
    this.#idleMs = idleMs;
  }

  /** Call it for each chunk. Throws once none has added to the reply for too long. */
  saw(progress: boolean): void {
    const now = performance.now();
    if (progress) this.#since = now;
    else if (now - this.#since > this.#idleMs)
      throw new LimitExceeded("timeout", "The provider sent nothing but keep-alives within timeouts.idle_s.");
  }
}
