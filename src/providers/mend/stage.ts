import type { ReplyEvent } from "../../core/events.ts";
import type { Mend } from "../../core/mends.ts";

export type Emit = (event: ReplyEvent) => void;

/** One step of mending: it takes a reply's events in order, and gives the next step its own. */
export type Stage = { take(event: ReplyEvent): void };

export type StageOptions = { readonly emit: Emit; readonly note: (mend: Mend) => void };
