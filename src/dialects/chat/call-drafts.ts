import { stringifyExact } from "../../core/exact-json.ts";
import { extend } from "../../core/extend.ts";
import { Fault } from "../../core/fault.ts";
import { isObject, type JsonObject, objectOf, otherFields, parseJson } from "../../core/json.ts";
import type { PartStream } from "../part-stream.ts";
import { readCall } from "./read-message.ts";

type Draft = {
  readonly key: number;
  readonly index: unknown;
  json: JsonObject;
  name: string;
  unsentArguments: string;
  opened: boolean;
  closed: boolean;
};

/** What we read of a streamed call. Its other fields are carried. */
export const CALL_FIELDS = new Set(["index", "id", "type", "function", "custom"]);

/**
 * Assembles streamed tool calls. Servers vary: fragments of several calls may interleave, `index` may be missing,
 * always 0 or changed in mid-call, `id` may be empty or the same for all, a name may come in pieces or with every
 * fragment, and a signature may come in a fragment of its own.
 */
export class CallDrafts {
  readonly #parts: PartStream;
  readonly #all: Draft[] = [];
  readonly #byIndex = new Map<unknown, Draft>();
  readonly #functionCall: JsonObject[] = [];

  constructor(parts: PartStream) {
    this.#parts = parts;
  }

  add(fragment: JsonObject): void {
    const called = objectOf(fragment.function ?? fragment.custom);
    const name = typeof called.name === "string" ? called.name : "";
    const given = called.arguments ?? called.input ?? "";
    const piece = typeof given === "string" ? given : stringifyExact(given);
    const draft = this.#draftFor(fragment, name, piece);
    const others = otherFields(fragment, CALL_FIELDS);
    if (others || (fragment.id && !draft.json.id))
      draft.json = { ...draft.json, id: draft.json.id || fragment.id, ...others };
    if (name) draft.name = name.startsWith(draft.name) ? name : draft.name + name;
    draft.unsentArguments += piece;
    // Until the arguments begin, more of the name may come.
    if (draft.unsentArguments) this.#send(draft);
  }

  /** Takes a piece of the older `function_call`. It waits for the end, since `tool_calls` may bring the same call. */
  addFunctionCall(piece: JsonObject): void {
    this.#parts.progress += 1;
    this.#functionCall.push(piece);
  }

  closeAll(): void {
    if (!this.#all.length) for (const piece of this.#functionCall) this.add({ index: 0, function: piece });
    // The reply would otherwise pass for an empty answer.
    if (this.#all.length && this.#all.every(({ name, unsentArguments }) => !name && unsentArguments))
      throw new Fault("upstream_broken", "the reply's tool call has no name");
    for (const draft of this.#all) this.#close(draft);
  }

  #send(draft: Draft): void {
    if (!draft.name) return;
    if (draft.opened) this.#parts.append(draft.key, draft.unsentArguments);
    else this.#parts.open(draft.key, callOf(draft, draft.unsentArguments));
    draft.opened = true;
    draft.unsentArguments = "";
  }

  #draftFor(fragment: JsonObject, name: string, piece: string): Draft {
    const { index, id, type } = fragment;
    const last = this.#all.at(-1);
    const placed = index == null ? last : (this.#byIndex.get(index) ?? this.#continued(id, name));
    // Only their ids tell apart calls that interleave under one index.
    const isElsewhere = Boolean(id) && placed !== undefined && id !== placed.json.id;
    const known = (isElsewhere && this.#all.find((draft) => draft.json.id === id && draft.index === index)) || placed;
    if (known && !(name && known.name && this.#beginsAnother(known, fragment, name, piece))) {
      this.#byIndex.set(index, known);
      return known;
    }
    if (last) this.#send(last);
    // Only one part streams at a time, so closing the last call, if it is complete, spares the new one a wait.
    if (last && this.#isWhole(last)) this.#close(last);
    const json = { id, type: type ?? "function" };
    const draft = { key: this.#all.length, index, json, name: "", unsentArguments: "", opened: false, closed: false };
    this.#all.push(draft);
    this.#byIndex.set(index, draft);
    return draft;
  }

  /** Whether a fragment with a name, in the place of this call, is the start of another. */
  #beginsAnother(draft: Draft, { index, id }: JsonObject, name: string, piece: string): boolean {
    const known = draft.json.id;
    // Some servers make up an id for each fragment. Arguments that don't open an object can only go on.
    if (id && known && id !== known)
      return name !== draft.name || !/^\s*[^\s{]/.test(piece) || !this.#isMidObject(draft);
    // With no index, a call that has no arguments yet may be one that takes none.
    if (!this.#isWhole(draft)) return index == null && !known && (Boolean(id) || !draft.opened);
    if (!id || !known || name !== draft.name) return true;
    // Some servers open with `{}`, and then send the real arguments.
    return piece.startsWith("{") && this.#parts.textOf(draft.key) !== "{}";
  }

  /** The unfinished call that a fragment under a new index belongs to: it has that call's id, or no id and no name. */
  #continued(id: unknown, name: string): Draft | undefined {
    const last = this.#all.at(-1);
    const belongs = id ? id === last?.json.id && (!name || name === last.name) : !name;
    return last && belongs && !this.#isWhole(last) ? last : undefined;
  }

  #isMidObject(draft: Draft): boolean {
    return Boolean(this.#parts.textOf(draft.key)?.startsWith("{")) && !this.#isWhole(draft);
  }

  #isWhole(draft: Draft): boolean {
    const text = this.#parts.textOf(draft.key) ?? "";
    return text.endsWith("}") && isObject(parseJson(text));
  }

  #close(draft: Draft): void {
    if (draft.closed || !draft.name) return;
    this.#send(draft);
    draft.closed = true;
    const text = this.#parts.textOf(draft.key) ?? "";
    this.#parts.close(draft.key, callOf(draft, text || (draft.json.type === "custom" ? "" : "{}")));
  }
}

function callOf({ json, name }: Draft, text: string) {
  const called = json.type === "custom" ? { custom: { name, input: text } } : { function: { name, arguments: text } };
  return readCall(extend(json, called), "delta.tool_calls");
}
