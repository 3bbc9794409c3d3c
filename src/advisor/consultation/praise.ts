// An APPROVE at the end of a reply may hang on what comes before it, as in "Take a backup. APPROVE". No list of such
// conditions is complete, so it counts only after words that are known to ask for nothing.

const WORK =
  "(?:(?:the|this|these|both|all(?: the)?) )?" +
  "(?:change|edit|fix|patch|diff|code|implementation|solution|work|plan|approach|call|command|answer|test|check)(?:e?s)?";
const SUBJECT = `(?:${WORK}|it|this|that|everything|all)`;
const SOUND = "(?:good|great|fine|ok(?:ay)?|right|correct|complete|sound|solid|safe|minimal|clean|tested|verified)";
const FAULT = "(?:issues?|problems?|concerns?|objections?|changes?)";

const PRAISE = new RegExp(
  `^(?:${[
    `(?:(?:${SUBJECT} )?(?:looks?|is|are) |all )?${SOUND}(?: to me| to go| to proceed| to run)?`,
    `${SUBJECT} (?:pass(?:es|ed)?|works?(?: as (?:expected|intended))?)`,
    `(?:${SUBJECT} )?(?:matches|meets|does) (?:the (?:request|requirements?)|what (?:was|the user) asked(?: for)?)`,
    `(?:I (?:see|found|have) )?no (?:further )?${FAULT}(?: found| needed)?`,
    "nothing to (?:add|change|fix)|(?:good|great|nice) (?:work|job)|well done|LGTM",
  ].join("|")})$`,
  "i",
);
const BETWEEN_CLAUSES = /[.!,;:–—\n]| - |\b(?:and|so)\b/;
const VERDICT = /^(?:APPROVED?|Approved|I (?:approve|APPROVE))$/;
const LONGEST_REPLY = 400;

/** Whether a reply is only praise and then an approval, as "Looks good. APPROVE" is. */
export function isPraiseThenApproval(reply: string): boolean {
  if (reply.length > LONGEST_REPLY) return false;
  const clauses = reply
    .replace(/[*`✅👍]/gu, "")
    .split(BETWEEN_CLAUSES)
    .map((clause) => clause.trim())
    .filter(Boolean);
  return VERDICT.test(clauses.pop() ?? "") && clauses.every((clause) => PRAISE.test(clause));
}
