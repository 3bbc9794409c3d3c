// A reply's record, and which of several that share a key belongs to a request.
import { isCall, type Mark, type Message, type Part, type Trigger } from "../core/transcript.ts";
import { comparableContent } from "./digests.ts";

/** What a reply really was. With content storage off, it has no `messages`. */
export type ReplyRecord = {
  /** A digest of the user and the route that it was made for. Version 0.1.0 didn't note it. */
  readonly scope?: string;
  readonly conversation?: string;
  readonly messages?: readonly Message[];
  readonly marks?: readonly Mark[];
  /** What version 0.1.0 kept in place of `marks`. */
  readonly triggers?: readonly Trigger[];
  /** In place of `messages`, the provider that wrote the client's copy of the reply. */
  readonly issuer?: string;
};

/** Whom a record is being chosen for. */
export type Requester = {
  readonly scope: string;
  /** Whether the request is on a route or has an advisor. Only then does its reply's record name a conversation. */
  readonly tracked: boolean;
  /** The providers that may answer the request. */
  readonly providers: readonly string[];
  readonly conversation?: string;
};

/** Records kept under one key. Two show that it is ambiguous; more let conversations that began alike keep theirs. */
const MOST_ALIKE = 4;

const isRival = (one: ReplyRecord, other: ReplyRecord) =>
  one.scope === other.scope && !one.conversation === !other.conversation;

/** The records under one key once `record` joins them. It replaces one of its own conversation, as after a retry. */
export function withRecord(earlier: readonly ReplyRecord[], record: ReplyRecord): ReplyRecord[] {
  const rivals = earlier.filter((each) => isRival(each, record) && each.conversation !== record.conversation);
  return [...earlier.filter((each) => !isRival(each, record)), ...[...rivals, record].slice(-MOST_ALIKE)];
}

/** Undefined unless a record is surely the claimant's. `minted` says that their key is a call id that we minted. */
export function chooseRecord(
  records: readonly ReplyRecord[],
  minted: boolean,
  requester: Requester,
): ReplyRecord | undefined {
  const only = records.length === 1 && records[0];
  if (only) return fits(only, minted, requester) ? only : undefined;
  const fitting = records.filter((record) => fits(record, minted, requester));
  const latest = fitting.at(-1);
  if (!latest || fitting.length === 1) return latest;
  const own = fitting.find(({ conversation }) => conversation === requester.conversation);
  if (own) return own;
  // The advice is the same whoever it was for, but the conversation, with its budget, is in doubt.
  return new Set(fitting.map(gistOf)).size === 1 ? { ...latest, conversation: undefined } : undefined;
}

function fits(record: ReplyRecord, minted: boolean, { scope, tracked, providers }: Requester): boolean {
  if (!minted && tracked !== (record.conversation !== undefined)) return false;
  if (record.scope !== undefined) return record.scope === scope || (minted && !holdsAdvice(record));
  const issuer = recordedIssuer(record);
  return issuer === undefined || providers.includes(issuer) || (minted && !holdsAdvice(record));
}

/** Advice is on the user's side of a record, which a reply without hidden rounds doesn't have. */
const holdsAdvice = ({ messages = [] }: ReplyRecord) =>
  messages.some(({ role, parts }) => role === "user" && parts.length > 0);

export const recordedIssuer = ({ issuer, messages }: ReplyRecord): string | undefined =>
  issuer ?? messages?.findLast((message) => message.issuer)?.issuer;

/** What a record says, without its ids and seals. */
function gistOf({ messages = [], marks }: ReplyRecord): string {
  const words = (part: Part) =>
    isCall(part) ? part.arguments : part.kind === "reasoning" ? part.text : comparableContent(part);
  return JSON.stringify([marks, messages.map(({ parts }) => parts.map(words))]);
}
