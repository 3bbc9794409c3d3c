import { eventsOf, type ReplyEvent } from "../../core/events.ts";
import type { FunctionTool } from "../../core/request.ts";
import type { Call } from "../../core/transcript.ts";
import { areSameArguments, isJsonObject, unwrapped, withoutRepeats, withTextAsInput } from "./arguments.ts";
import { ArgumentsScanner } from "./arguments-scanner.ts";
import { toolMeantBy } from "./offered-tools.ts";
import type { Stage, StageOptions } from "./stage.ts";

export type CallStageOptions = StageOptions & {
  /** Whether this function stands in for a custom tool, which takes text. */
  takesText(tool: FunctionTool): boolean;
};

/** The call being written. */
type Draft = {
  readonly tool: FunctionTool;
  readonly pieces: string[];
  /** Undefined for a call that is held back whole, its opening too. */
  readonly scanner?: ArgumentsScanner;
  /** What the client has been sent of the arguments, and what is held. */
  passed: string;
  held: string;
};

/**
 * Mends the names and arguments of calls to declared tools, and drops a call that comes twice. Arguments flow as they
 * are written until something in them is in doubt, and mending never changes what has gone out.
 */
export class CallStage implements Stage {
  readonly #tools: readonly FunctionTool[];
  readonly #options: CallStageOptions;
  /** The calls so far, by their tool and id. */
  readonly #made = new Map<string, Call>();
  /** Some servers send a call and leave it in the text too. */
  readonly #written = new Map<FunctionTool, Call[]>();
  readonly #sent = new Map<FunctionTool, Call[]>();
  #draft?: Draft;
  /** The events of a call that opened with only the beginning of a tool's name. Its closing has the whole name. */
  #unnamed?: ReplyEvent[];

  constructor(tools: readonly FunctionTool[], options: CallStageOptions) {
    this.#tools = tools;
    this.#options = options;
  }

  take(event: ReplyEvent): void {
    const draft = this.#draft;
    if (this.#unnamed) this.#awaitName(event, this.#unnamed);
    else if (event.type === "open" && event.part.kind === "call") this.#open(event, event.part);
    else if (draft && event.type === "delta") this.#write(draft, event);
    else if (draft && event.type === "close" && event.part.kind === "call") this.#close(draft, event, event.part);
    else this.#options.emit(event);
  }

  #awaitName(event: ReplyEvent, held: ReplyEvent[]): void {
    held.push(event);
    if (event.type !== "close" || event.part.kind !== "call") return;
    this.#unnamed = undefined;
    const call = { ...event.part, arguments: "" };
    this.#open({ type: "open", part: call }, call, true);
    for (const each of held) this.take(each);
  }

  #open(event: ReplyEvent & { type: "open" }, call: Call, isNameWhole = false): void {
    const { emit, note } = this.#options;
    const tools = call.namespace ? this.#tools.filter(({ namespace }) => namespace === call.namespace) : this.#tools;
    const tool = toolMeantBy(call.name, tools);
    if (!tool && !isNameWhole && tools.some(({ name }) => name.startsWith(call.name))) {
      this.#unnamed = [];
      return;
    }
    // A custom tool's own call holds free text, in which nothing can be mended.
    if (!tool || call.form) {
      emit(event);
      return;
    }
    if (tool.name !== call.name) note("tool_name");
    const mayRepeat = this.#twinOf(call, tool) !== undefined || this.#inOtherForm(call).has(tool);
    const scanner = mayRepeat || this.#options.takesText(tool) ? undefined : new ArgumentsScanner(tool);
    this.#draft = { tool, pieces: [], scanner, passed: "", held: "" };
    if (scanner) emit(tool.name === call.name ? event : { ...event, part: { ...call, name: tool.name } });
  }

  #write(draft: Draft, event: ReplyEvent & { type: "delta" }): void {
    const { scanner, passed } = draft;
    const { text } = event;
    draft.pieces.push(text);
    // It may be all the text so far, sent again.
    const length = passed.length + draft.held.length;
    if (length && text.length >= length && text.startsWith(passed + draft.held)) scanner?.doubt();
    scanner?.add(text);
    draft.held += text;
    const ready = (scanner?.safe ?? 0) - passed.length;
    if (!ready) return;
    const flowing = draft.held.slice(0, ready);
    draft.passed += flowing;
    draft.held = draft.held.slice(ready);
    this.#options.emit(flowing === text ? event : { type: "delta", text: flowing });
  }

  #close(draft: Draft, event: ReplyEvent & { type: "close" }, given: Call): void {
    const { emit, note } = this.#options;
    const { tool, passed, scanner } = draft;
    this.#draft = undefined;
    const mended = this.#argumentsOf(draft, given);
    const isSame = mended === given.arguments && tool.name === given.name;
    const call = isSame ? given : { ...given, name: tool.name, arguments: mended };
    if (scanner) {
      const rest = mended.startsWith(passed.trimEnd()) ? mended.slice(passed.length) : draft.held;
      if (rest) emit({ type: "delta", text: rest });
      emit(isSame ? event : { ...event, part: call });
    } else if (this.#repeats(call, tool)) note("repeated_call");
    else if (!event.withdrawn) for (const each of eventsOf(call)) emit(each);
    this.#made.set(keyOf(tool, call), call);
    const alike = call.wire ? this.#sent : this.#written;
    if (alike.get(tool)?.push(call) === undefined) alike.set(tool, [call]);
  }

  #argumentsOf({ tool, pieces, passed, held }: Draft, { arguments: given }: Call): string {
    const { note, takesText } = this.#options;
    if (!held && passed === given) return given;
    const single = isJsonObject(given) ? undefined : withoutRepeats(pieces);
    const whole = single ?? given;
    const mended = takesText(tool) ? withTextAsInput(whole) : unwrapped(whole, tool);
    if (!mended.startsWith(passed.trimEnd())) return given;
    if (single) note("repeated_arguments");
    if (mended !== whole) note("wrapped_arguments");
    return mended;
  }

  #repeats(call: Call, tool: FunctionTool): boolean {
    const twin = this.#twinOf(call, tool);
    if (twin && (call.arguments === "{}" || areSameArguments(twin.arguments, call.arguments))) return true;
    const others = this.#inOtherForm(call).get(tool) ?? [];
    return others.some((other) => areSameArguments(other.arguments, call.arguments));
  }

  /** The earlier call that this one may be a copy of: one with its id or, if it has lost that, the one before. */
  #twinOf(call: Call, tool: FunctionTool): Call | undefined {
    const twin = call.id ? this.#made.get(keyOf(tool, call)) : this.#sent.get(tool)?.at(-1);
    return twin?.id ? twin : undefined;
  }

  /** A call that was found in the text has no wire form. */
  #inOtherForm(call: Call): ReadonlyMap<FunctionTool, readonly Call[]> {
    return call.wire ? this.#written : this.#sent;
  }
}

const keyOf = (tool: FunctionTool, call: Call): string => `${tool.name} ${call.id}`;
