import { Fault } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";

/** Throws after `close()`, when a request would otherwise fail as if its provider were down. */
export function checkOpen({ runs }: Engine): void {
  if (runs.workers.stopping.aborted) throw new Fault("conflict", "This instance has been closed. Make another.");
}
