// Reads an advisor's verdict in the forms that models give it, which are many more than we ask for.

import type { Verdict } from "../../core/transcript.ts";
import { endOfUnopenedThinking } from "../../providers/mend/unopened-thinking.ts";
import { givesInstruction } from "./instruction.ts";
import { isPraiseThenApproval } from "./praise.ts";

const THINKING_TAG = "(?:think|thinking|thought|reasoning)";
const OPENS_THINKING = new RegExp(`^\\s*[<[]${THINKING_TAG}[>\\]]`, "i");
const CLOSES_THINKING = new RegExp(`[<[]/${THINKING_TAG}[>\\]]`, "i");

/** The reply without the thinking that some servers leave at its start. Empty if the thinking never ended. */
export function withoutThinking(reply: string): string {
  if (!OPENS_THINKING.test(reply)) return reply.slice(endOfUnopenedThinking(reply)).trim();
  const end = CLOSES_THINKING.exec(reply);
  return end ? reply.slice(end.index + end[0].length).trim() : "";
}

/** Markdown, quotes, emoji, list numbers and tags such as `<verdict>`. */
const MARKS = String.raw`(?:<\w{1,20}>|\d{1,2}[.)]|[^\p{L}\p{N}]){0,40}`;
const LABEL = String.raw`(?:\p{L}{1,12} ){0,3}(?:verdict|decision|status|result|review|answer|assessment|conclusion|recommendation|judge?ment|outcome|overall|final)(?: is)?`;
/** Groups: the label, if there is one; the verdict; and the rest of the line. */
const VERDICT_LINE = new RegExp(
  String.raw`^${MARKS}(${LABEL}${MARKS})?(?:I )?(approved?|revise)(?![\p{L}\p{N}])(.*)`,
  "iu",
);
/** A line that only introduces what follows. */
const INTRODUCTION = new RegExp(String.raw`^(?:${MARKS}(?:${LABEL}${MARKS})?|#{1,6} .*|\x60{3}\w*)$`, "iu");

/** A heading for the verdict, which is the label of a line in capitals under it. */
const HEADING = new RegExp(String.raw`^${MARKS}(?:\p{L}{1,12} )?(?:verdict|decision|conclusion)${MARKS}$`, "iu");
const IN_CAPITALS = /^[^\p{L}\d-]*(?:APPROVED?|REVISE)\b/u;
/** The gap in a line before a labelled verdict, or before a REVISE that takes an approval back. */
const BEFORE_VERDICT =
  /(?<=\p{L}[.!]) (?=[*_]*(?:Verdict|(?:My|Final) verdict)\b)|, ?(?="verdict")|(?<=\p{L}[.!:]) (?=[*_`]*REVISE[*_`]*(?:[.:]|$))/u;
const LIST_ITEM = /^(?:[-*+]|\d+[.)]) /;

/** Uses of the words below that set no condition. */
const HARMLESS =
  /\b(?:(?:with no|no|without)(?: any| further)? (?:conditions?|caveats?|reservations?)|no need to REVISE|race conditions?|the (?:pending|provided))\b/gi;
/** Words that make an approval conditional anywhere in its sentence. */
const CONDITION =
  /\b(?:but|however|(?:al)?though|except|unless|provided|providing|assuming|as (?:long|soon) as|so long as|(?:make|be) sure|remember to|subject to|contingent|pending|caveats?|condition(?:ally|al|s)?|reservations?|only (?:if|after|once|when|with)|(?:if|after|once|when|before|until|given that) (?:you|it|the executor)|on the understanding|(?:right|fine|safe|okay|ok|proceed|ahead) (?:if|once)|and [^,;]{1,80} first)\b/i;
/** An advisor may answer in the user's language. These are its "but" and "provided that". */
const CONDITION_IN_OTHER_LANGUAGES =
  /但|不过|不過|前提|ただし|しかし|하지만|다만|(?<!\p{L})(?:aber|sofern|mais|à condition|pero|siempre que|mas|porém|desde que|ma|purché|maar|mits|но|при условии)(?!\p{L})/iu;
/** Words that make it conditional right after it. Further on they usually give a reason, as in "the tests pass after the fix". */
const LEADING_CONDITION =
  /^[^\p{L}\p{N}]*(?:\?|(?:only|if|after|once|when|before|until|first|just|no(?=[,.!]|$)|not|none|nothing(?! to| else| more| further)|in part|partially|with(?! no\b)|w(?=\/)|upon|following|iff|false|denied|withheld|can ?not|can['’]t|would)\b)/iu;
/** An approval that names what it covers, as in "APPROVE the read, not the drop", is limited by any of these. */
const LIMITED_OBJECT = /^[*_` ]+\p{L}[^:;–—]*\b(?:only|if|after|once|when|until|not)\b/iu;
/** A sentence that does nothing but put a condition on the one before. */
const LATE_CONDITION =
  /^\P{L}*(?:(?:but )?only (?:if|after|once|when)|provided|as long as|(?:but|however|just|(?:make|be) sure)\b.*\b(?:first|before|must)|before you|first(?=,? (?!the|it|this|all)\p{L})|(?:one )?conditions?(?=[*_]*:(?!\W*none)))\b/iu;
/** The word as an adjective, as in "Approved orders never ship". */
const ADJECTIVE = /^[Aa]pproved (?!(?:as|with(?:out)?|because|since|and|for|to)\b)\p{Ll}/u;
const LONGEST_LINE = 2000;

type Stated = { readonly verdict: Verdict; readonly isLabelled: boolean; readonly isClear: boolean };

/** The verdict that a line begins with. It is clear if it can't be an ordinary sentence, such as "Approve the PR". */
function statedIn(line: string, next = ""): Stated | undefined {
  const [, label, word, rest = ""] = VERDICT_LINE.exec(line) ?? [];
  if (!word || ADJECTIVE.test(word + rest)) return undefined;
  const isClear = Boolean(label) || word === word.toUpperCase() || !/\p{L}/u.test(rest);
  const runsOn = /[,:]\W*$/.test(rest) || /^\p{Ll}/u.test(next);
  const [sentence = "", ...later] = `${rest}${runsOn ? "" : "."} ${next}`
    .replace(/^_WITH_/, " with ")
    .replace(HARMLESS, "")
    .split(/[.!](?:[\s*_]|$)/);
  const isQualified =
    givesInstruction(label ?? "") ||
    [CONDITION, CONDITION_IN_OTHER_LANGUAGES, LEADING_CONDITION, LIMITED_OBJECT, /REVISE/].some((words) =>
      words.test(sentence),
    ) ||
    LATE_CONDITION.test(later.find((each) => /\p{L}/u.test(each)) ?? "");
  return { verdict: /^revise/i.test(word) || isQualified ? "revise" : "approve", isLabelled: Boolean(label), isClear };
}

/** The lines that say something. A verdict begins one, with its label if it has one. */
function linesOf(advice: string): string[] {
  return advice
    .split("\n")
    .map((line) => line.trim().slice(0, LONGEST_LINE))
    .flatMap((line) => (LIST_ITEM.test(line) ? line : line.split(BEFORE_VERDICT)))
    .filter(Boolean)
    .map((line, at, all) => (HEADING.test(all[at - 1] ?? "") && IN_CAPITALS.test(line) ? `Verdict: ${line}` : line))
    .filter((line) => VERDICT_LINE.test(line) || !INTRODUCTION.test(line) || givesInstruction(line));
}

/**
 * The verdict that opens a reply, after any thinking, heading, label or plain praise, or else one that is labelled. An
 * approval with a condition, after an instruction, or beside a REVISE, asks for a revision. Undefined if the reply gives
 * no verdict.
 */
export function readVerdict(reply: string): Verdict | undefined {
  const lines = linesOf(withoutThinking(reply));
  if (isPraiseThenApproval(lines.join("\n"))) return "approve";
  const stated = lines.map((line, index) => statedIn(line, lines[index + 1]));
  if (stated.some((each) => each?.isClear && each.verdict === "revise")) return "revise";
  const at = stated.findIndex((each, index) => each && (index === 0 || each.isLabelled));
  if (at < 0) return undefined;
  return lines.slice(0, at).some(givesInstruction) ? "revise" : stated[at]?.verdict;
}

/** Whether work may go ahead without the executor reading this advice. */
export const approves = (reply: string): boolean => readVerdict(reply) === "approve";
