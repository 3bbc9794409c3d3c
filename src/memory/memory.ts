import { extend } from "../core/extend.ts";
import type { ModelRequest } from "../core/request.ts";
import { isCall, type Message, marksIn, type Part } from "../core/transcript.ts";
import { clientOf } from "../dialects/index.ts";
import type { Retention } from "../store/retention.ts";
import type { Store } from "../store/store.ts";
import { hashOf } from "./digests.ts";
import { firstFormatKeys } from "./first-format-keys.ts";
import type { KnownRows } from "./known-rows.ts";
import { omitShown } from "./omit.ts";
import { RecordTable, recordId } from "./record-table.ts";
import { chosenName, ReplyKeys, type ReplySpan } from "./replies.ts";
import { chooseRecord, type ReplyRecord, type Requester, recordedIssuer } from "./reply-record.ts";
import { restore } from "./restore.ts";

export type RecallOptions = Omit<Requester, "scope"> & {
  /** The client key that the records belong to. */
  readonly owner: string;
  /** The route that the request names. */
  readonly route?: string;
  readonly known?: KnownRows;
};

/** What a turn added to the transcript, and what its client was shown. */
type TurnOutput = { readonly added: readonly Message[]; readonly shown: readonly Part[] };

export type RecallResult = RestoredHistory & {
  /** A digest of the user that the request names, if it names one. */
  readonly user?: string;
  /** Stores the turn's reply. `id` names its record, and `saving` resolves once that is committed. */
  remember(output: TurnOutput, conversation?: string): { id(): string; readonly saving?: Promise<void> };
};

type RestoredHistory = {
  /** The history with its hidden rounds back in place. */
  readonly messages: readonly Message[];
  /** The conversation of the latest reply that was found. */
  readonly conversation?: string;
  readonly restored: number;
  /** Replies that should have a record, and have none that is surely theirs. */
  readonly misses: number;
  /** The assistant's messages that end the history, which the coming reply continues. */
  readonly tail: readonly Message[];
};

/** A reply in a history, with the records that are stored under its key. */
type Found = { readonly span: ReplySpan; readonly records?: readonly ReplyRecord[] };

/** Keeps what clients don't send back: hidden rounds, private reasoning, and which checkpoints have fired. */
export class Memory {
  readonly #table: RecordTable;
  readonly #storesContent: boolean;

  /** `maxBytes` bounds the records that one request may bring in. */
  constructor(store: Store, retention: Retention, maxBytes: number) {
    this.#table = new RecordTable(store, retention, maxBytes);
    this.#storesContent = retention.content;
  }

  /** One query, however long the history. Throws `too_large` if its records are. */
  async recall(request: ModelRequest, options: RecallOptions): Promise<RecallResult> {
    const { owner, route, providers, conversation: named } = options;
    const user = userOf(request, named);
    let scopeHash: string | undefined;
    const scope = () => {
      scopeHash ??= hashOf(JSON.stringify([user, route ?? providers]));
      return scopeHash;
    };
    const keys = new ReplyKeys(request.messages, JSON.stringify([user, chosenName(named)]));
    const { messages } = request;
    const history: RestoredHistory = keys.spans.length
      ? restoreHistory(messages, await this.#find(messages, keys.spans, options), extend(options, { scope: scope() }))
      : { messages, restored: 0, misses: 0, tail: [] };

    const remember: RecallResult["remember"] = ({ added, shown }, conversation) => {
      const whole = history.tail.concat(added);
      // Working out a key means hashing the latest messages, which most plain replies have no use for.
      if (!conversation && !whole.some(holdsPrivateData)) return { id: () => recordId(owner, keys.next(shown).key) };
      const { key, minted } = keys.next(shown);
      const kept = this.#storesContent
        ? contentToKeep(request, whole, keys.wholeReply(shown))
        : { marks: marksIn(whole), issuer: recordedIssuer({ messages: whole }) };
      return {
        id: () => recordId(owner, key),
        saving: this.#table.save({
          owner,
          key,
          minted,
          known: options.known,
          record: { scope: scope(), conversation, ...kept },
        }),
      };
    };
    return { user: user ? hashOf(user) : undefined, ...history, remember };
  }

  async #find(visible: readonly Message[], spans: readonly ReplySpan[], options: RecallOptions): Promise<Found[]> {
    const { owner, known } = options;
    const keys = spans.map(({ key }) => key);
    const current = await this.#table.find(owner, keys, known);
    const found = spans.map((span, index) => ({ span, records: current[index]?.records }));
    const lastLost = found.findLastIndex(({ span, records }) => !span.minted && !records);
    if (lastLost < 0 || !(await this.#table.hasFirstFormat())) return found;
    const oldKeys = firstFormatKeys(visible, spans.slice(0, lastLost + 1), options.conversation);
    const old = await this.#table.find(
      owner,
      oldKeys.map((key, index) => (spans[index]?.minted ? "" : key)),
    );
    return found.map(({ span, records }, index) => ({ span, records: records ?? old[index]?.records }));
  }
}

/** The person that a request says it is for. Claude Code adds its session to that, and a resumed one may have another. */
const userOf = (request: ModelRequest, session = ""): string =>
  (clientOf(request)?.userOf(request) ?? "").replace(session.length >= 32 ? session : "", "");

/** Goes from the last reply to the first, since a later reply's conversation settles whose an earlier one is. */
function restoreHistory(visible: readonly Message[], found: readonly Found[], requester: Requester): RestoredHistory {
  const backwards: Message[] = [];
  const add = (messages: readonly Message[], start = 0, end = messages.length) => {
    for (let at = end - 1; at >= start; at -= 1) backwards.push(messages[at] as Message);
  };
  let next = visible.length;
  let restored = 0;
  let misses = 0;
  let latest: string | undefined;
  let tail: readonly Message[] = [];
  for (const { span, records = [] } of found.toReversed()) {
    const record = chooseRecord(records, span.minted, requester);
    if (record?.conversation && !latest) {
      latest = record.conversation;
      requester = { ...requester, conversation: requester.conversation ?? latest };
    }
    if (record?.messages) restored += 1;
    if (!record && (span.minted || (requester.tracked && span.end < visible.length))) misses += 1;
    // Even where its record is withheld, a reply's sealed reasoning must go to no provider but its own.
    const reply = restore(
      visible.slice(span.start, span.end),
      record ?? { issuer: records.map(recordedIssuer).at(-1) },
    );
    if (span.end === visible.length) tail = reply;
    add(visible, span.end, next);
    add(reply);
    next = span.start;
  }
  add(visible, 0, next);
  return { messages: backwards.reverse(), conversation: latest, restored, misses, tail };
}

/** All of a reply or, for a client that asks us not to store it, only what that client can't send back. */
function contentToKeep(request: ModelRequest, whole: readonly Message[], shown: readonly Part[]): ReplyRecord {
  const client = clientOf(request);
  if (!client?.forbidsStoring?.(request)) return { messages: whole };
  const [only] = whole;
  const isAsIssued = (part: Part) => clientOf(part) === client && !(isCall(part) && part.issuedId);
  if (client.replaysReasoning && only && whole.length === 1 && !only.afresh && only.parts.every(isAsIssued))
    return { issuer: only.issuer };
  return { messages: omitShown(whole, shown) };
}

/** Plain text needs no record. Calls may carry signatures and minted ids. */
const holdsPrivateData = ({ parts, wire, afresh }: Message): boolean =>
  afresh === true ||
  Object.keys(wire?.json ?? {}).length > 0 ||
  parts.some((part) => part.kind !== "text" || part.wire?.container?.phase != null);
