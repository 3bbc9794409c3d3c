import { userInfo } from "node:os";
import type { Actor } from "../../runs/actor.ts";

/** The person at this terminal, for a run's record. */
export function terminalActor(): Actor {
  try {
    return { via: "cli", account: userInfo().username };
  } catch {
    // A container's user may have no name.
    return { via: "cli" };
  }
}
