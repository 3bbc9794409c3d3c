// Tells shell commands that only read from the rest. It decides when to ask for a review, and guards nothing.
import shellQuote from "shell-quote";
import type { Effect } from "../coding-agent.ts";

const LONGEST_COMMAND = 10_000;

/** Substitutions and here-documents can hide any command. */
const HIDES_COMMANDS = /`|\$\(|<<|[<>]\(/;
const HARMLESS_REDIRECTION = /(?:\d?>>?|&>) ?\/dev\/null\b|\d?>&\d\b/g;
const SEPARATORS = new Set(["|", "||", "&&", ";"]);

const ALWAYS_READ = new Set(
  `[ basename cat cd cmp column comm cut df diff dirname du echo egrep false fgrep file grep head id jq ls md5sum nl od
  printenv printf ps pwd readlink realpath sha256sum sleep stat strings tac tail test tr true type uname wc which
  whoami`.split(/\s+/),
);

const GIT_READS =
  /^(?:(?:-C \S+|--no-pager) )*(?:(?:status|log|diff|show|blame|grep|shortlog|describe|rev-parse|rev-list|ls-files|ls-tree|cat-file|merge-base|show-ref|for-each-ref|check-ignore|stash (?:list|show)|worktree list|config (?:--get|--list))(?: |$)|(?:branch|tag|remote|reflog)(?: (?:-[arvl]+|--all|--list|--show-current))*$)/;

/** Programs that read or write according to their arguments. */
const READS_WHEN = new Map<string, (args: string) => boolean>([
  ["git", (args) => GIT_READS.test(args) && !args.includes("--output")],
  ["gh", (args) => /^(?:pr|issue|run|repo|release) (?:view|list|diff|checks|status)(?: |$)/.test(args)],
  ["find", (args) => !/(?:^| )-(?:delete|exec|ok|fprint|fls)/.test(args)],
  ["rg", (args) => !args.includes("--pre")],
  ["sed", (args) => /^-n [\d,$;p]+p(?: [^-\s]\S*)*$/.test(args)],
  ["sort", (args) => !/(?:^| )(?:-[a-zA-Z]*o|--o)/.test(args)],
  ["tree", (args) => !/(?:^| )-o/.test(args)],
  ["uniq", (args) => /^(?:-\w+)?$/.test(args)],
]);

const reads = ([program, ...args]: readonly string[]): boolean =>
  program === undefined || ALWAYS_READ.has(program) || (READS_WHEN.get(program)?.(args.join(" ")) ?? false);

/** The words of each command in a line, or undefined if it does more than run them in turn or in a pipe. */
function commandsIn(line: string): string[][] | undefined {
  const plain = line.replaceAll("\\\n", "").replaceAll("\n", " ; ").replace(HARMLESS_REDIRECTION, " ");
  const commands: string[][] = [[]];
  for (const token of shellQuote.parse(plain, (variable) => `$${variable}`)) {
    if (typeof token === "string") commands.at(-1)?.push(token);
    else if ("pattern" in token) commands.at(-1)?.push(token.pattern);
    else if ("op" in token && SEPARATORS.has(token.op)) commands.push([]);
    else return undefined;
  }
  return commands;
}

/** A command counts as a change unless every part of it is known to only read. */
export function effectOfCommand(command: unknown): Effect {
  if (typeof command !== "string" || command.length > LONGEST_COMMAND || HIDES_COMMANDS.test(command)) return "change";
  try {
    return commandsIn(command)?.every(reads) ? "read" : "change";
  } catch {
    // The parser throws on a malformed `${`.
    return "change";
  }
}
