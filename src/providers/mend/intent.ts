// Tells a call that a model makes from markup that it talks about, by the sentences on either side.

const ANNOUNCES =
  /\b(?:I(?:['’]ll| will| need to| should|(?:['’]m| am) (?:going to|\w+ing))|let(?: me|['’]s))\b|^\W*(?:now|next|first|then|(?:call|check|edit|list|look|open|read|runn|search|writ)ing)\b/i;
/** The last part lets these words be a file's name. */
const DESCRIBES =
  /\b(?:examples?|e\.g|for instance|samples?|format|syntax|markup|templates?|tags?|like (?:this|so)|looks? like|would|says?|said|contains?|contained|quot(?:es?|ed|ing)|show you|injections?)\b(?![./]\w)/i;
const DISOWNS =
  /^\W*(?:(?:this|that)(?:['’]s| is| was) (?:how|what|an?|the|not|just|only)|the above)\b|\b(?:I(?: (?:won['’]t|will not|(?:did|do|have)(?: not|n['’]t)|refuse)|(?:['’]m| am) not)|ignor(?:e|ed|ing))\b/i;
/** Prose that starts afresh, and doesn't go on with a sentence or close a quotation that the markup is part of. */
const NEW_SENTENCE = /^(?:\s*\p{Lu}|[^\S\n]*\n\s*[^\s\p{Ll},.;:)}\]"'”`])/u;
const LAST_SENTENCE = /.*(?:\n|[.!?]\s|。)(?=.)/s;

export type Surroundings = {
  /** The end of the text before the markup. */
  readonly before: string;
  /** The sentence after it, with the white space between them. Empty if the markup ends the text. */
  readonly after: string;
  /** Earlier markup in the same text was only talked about. */
  readonly followsMention: boolean;
};

/** A template ends the reply with its calls, so markup that prose follows has more to prove. */
export function isMeantAsCall({ before, after, followsMention }: Surroundings): boolean {
  const leadIn = before.trimEnd().replace(LAST_SENTENCE, "");
  const [isAnnounced, isPresented] = [ANNOUNCES.test(leadIn), /[:：][*_]*$/.test(leadIn)];
  if (followsMention && !isAnnounced) return false;
  if (!after) return isAnnounced || !isPresented || !DESCRIBES.test(leadIn);
  if (DESCRIBES.test(leadIn) || DESCRIBES.test(after) || DISOWNS.test(after)) return false;
  return NEW_SENTENCE.test(after) && (isAnnounced || !isPresented);
}
