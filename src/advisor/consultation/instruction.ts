const VERB =
  "take|back ?up|run|re-?run|add|remove|delete|fix|change|update|replace|revert|restore|use|check|verify|confirm|ensure|" +
  "ask|wait|stop|avoid|do not|don['’]t|never|(?:make|be) sure|remember";

const INSTRUCTION = new RegExp(
  [
    String.raw`(?:^\P{L}{0,40}|[.!;:] [*_]{0,3})(?:(?:please|first|then|now|also|but|just),? ){0,3}(?:${VERB}) (?!is |looks |of )`,
    String.raw`\b(?:you|the executor) (?:must|should|needs? to|ha(?:ve|s) to)\b|\bbefore you\b`,
    // A line that asks for something first, or that the verdict completes, as "Once there is a backup:" does.
    String.raw`\bfirst[*_.]{0,4}$|^(?:once|if|after|when)\b.*[:,]$`,
  ].join("|"),
  "iu",
);

/** Whether a line plainly tells the executor to do something. It knows only the usual ways to say so. */
export const givesInstruction = (line: string): boolean => INSTRUCTION.test(line);
