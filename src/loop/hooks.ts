import type { Sink } from "../core/events.ts";
import type { ModelRequest } from "../core/request.ts";
import type { Call, Message, Part, Result, ToolName } from "../core/transcript.ts";
import type { BudgetReservation } from "../ledger/budget/budgets.ts";
import type { AttemptPurpose } from "../ledger/records.ts";
import type { ModelReply } from "../providers/model-client.ts";
import type { Targets } from "../providers/provider.ts";
import type { Notice } from "./notices.ts";

/** What a hook can see and do when it is called. */
export type HookContext = {
  /** The history and all that this turn has added to it. */
  readonly transcript: readonly Message[];
  /** What the client has been shown in this turn. */
  readonly shown: readonly Part[];
  /** No round is left after this one. */
  readonly isLastRound: boolean;
  /** Sends parts to the client. They don't enter the transcript. */
  readonly show: Sink;
  /** Tells every hook's `hear`. */
  announce(notice: Notice): Promise<void>;
};

/** Tools that run on our side. The client sees neither the calls nor their results. */
export type ServerTools = {
  owns(tool: ToolName): boolean;
  /** Runs one round's calls. A failure is an error result. */
  run(calls: readonly Call[], context: HookContext): Promise<Result[]>;
};

/** The first round must call this tool. If it doesn't, that round is discarded and `otherwise` stands in. */
export type ForcedCall = {
  readonly tool: string;
  metBy(call: Call): boolean;
  otherwise(context: HookContext): Promise<Message>;
};

/** Models that take a round in the executor's place. What they cost settles the reservation. */
export type StandIns = {
  readonly targets: Targets;
  readonly purpose: AttemptPurpose;
  readonly reservation?: BudgetReservation;
  /** They do what the executor can't. So credentials are masked, and it doesn't answer if they fail. */
  readonly onlyAssist?: boolean;
};

/** Who takes a round. `mark` joins the transcript before it, so that later requests make the same choice. */
export type ModelChoice = { readonly standIns?: StandIns; readonly mark?: Message };

/** `message` joins the transcript. With `again`, the round's calls are withheld and there is another round. */
export type RoundReview = { readonly message: Message; readonly again: boolean };

/** One thing that happens around the model's rounds. Hooks are called in their list's order, at these moments. */
export type LoopHook = {
  /** Messages to add before the first round. */
  beforeTurn?(context: HookContext): Promise<readonly Message[]>;
  /** Before each round. The first hook to answer decides. */
  chooseModel?(context: HookContext): Promise<ModelChoice | undefined>;
  /** Messages to add before a round, once its model is chosen. */
  beforeRound?(context: HookContext): Promise<readonly Message[]>;
  /** Changes what one round is sent, and leaves the transcript as it is. */
  amendRequest?(request: ModelRequest, standIns: StandIns | undefined): Promise<ModelRequest>;
  /** Whether a round that failed before the client saw any of it is to begin again. A hook says so only once. */
  retries?(error: unknown): boolean;
  readonly forcedCall?: ForcedCall;
  /** Whether the client's calls must wait for the end of this round. A hook that may withhold one must say so. */
  holdsCalls?(context: HookContext): boolean;
  /** Sees each round that is kept, hidden or not. `parts` has the call ids that the client gets. */
  afterRound?(reply: ModelReply, parts: readonly Part[]): void;
  readonly tools?: ServerTools;
  /** Sees a round that would end the turn with these calls for the client. The first `again` ends the reviews. */
  review?(calls: readonly Call[], context: HookContext): Promise<RoundReview | undefined>;
  /** The turn is ending, and any held calls go out next. Returns the last reply, whose envelope it may amend. */
  beforeEnd?(calls: readonly Call[], reply: ModelReply, context: HookContext): Promise<ModelReply>;
  /** Hears what any hook announces. */
  hear?(notice: Notice, context: HookContext): Promise<void> | undefined;
};
