import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { type Document, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from "yaml";
import type { Environment } from "../core/environment.ts";
import { Fault, messageOf } from "../core/fault.ts";
import { IN_MEMORY } from "../store/sqlite.ts";
import { type Config, ConfigFault, type Path, parseConfig } from "./config.ts";
import { resolveValues, type Skip } from "./values.ts";

/** What copying from a web page leaves on a line. */
const PASTED: readonly (readonly [RegExp, string])[] = [
  [/\u00a0/, ". The line has a no-break space; use a plain one"],
  [/^\s*```/, ". The line is a Markdown fence; delete it"],
];

/**
 * Reads a YAML or JSON config and hands it to `use`. Whether the reading or the using finds a mistake, the Fault says
 * on which line it is.
 */
export function withConfigFile<T>(file: string, env: Environment, use: (config: Config) => T, skip?: Skip): T {
  const lines = new LineCounter();
  // YAML counts a lone carriage return as a line break, but the parser doesn't.
  const text = read(file).replace(/\r\n?/g, "\n");
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true });
  const at = (offset: number, problem: string) => {
    const { line } = lines.linePos(offset);
    const [, hint = ""] = PASTED.find(([trace]) => trace.test(text.split("\n")[line - 1] ?? "")) ?? [];
    return new Fault("invalid_config", `${file}, line ${line}: ${problem}${hint}`);
  };
  const [syntax] = document.errors;
  if (syntax?.code === "MULTIPLE_DOCS") throw at(syntax.pos[0], "--- starts a second YAML document here; delete it");
  if (syntax) throw at(syntax.pos[0], `not valid YAML (${unquoted(syntax.message)})`);
  try {
    return use(anchored(parseConfig(resolveValues(contentsOf(document) ?? {}, [], env, skip)), dirname(file)));
  } catch (error) {
    throw error instanceof ConfigFault ? at(offsetOf(document.contents, error.path), error.message) : error;
  }
}

/** The names under a section such as `routes`. It needs none of the variables that their settings use. */
export function namesUnder(file: string, section: string): string[] {
  const contents = parseDocument(read(file).replace(/\r\n?/g, "\n"), { merge: true }).toJS();
  return Object.keys(contents?.[section] ?? {});
}

/** Paths in a file are relative to its folder. */
function anchored(config: Config, folder: string): Config {
  const { data_dir, mcp_servers } = config;
  const withHome = (path: string) => path.replace(/^~(?=\/|$)/, homedir);
  const absolute = (path: string) => resolve(folder, withHome(path));
  const servers = Object.entries(mcp_servers).map(([name, server]) => [
    name,
    { ...server, command: server.command && withHome(server.command), cwd: absolute(server.cwd ?? ".") },
  ]);
  return {
    ...config,
    data_dir: data_dir && data_dir !== IN_MEMORY ? absolute(data_dir) : data_dir,
    mcp_servers: Object.fromEntries(servers),
  };
}

function read(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT")
      throw new Fault(
        "invalid_config",
        `There is no ${resolve(file)}. Check --config, or write one with conferee init.`,
      );
    throw new Fault("invalid_config", `Can't read ${file} as UTF-8 text: ${messageOf(error)}`);
  }
}

/** The parser's messages can quote the file, which may hold a key. */
const unquoted = (message: string) => message.replace(/["']quote$/, "quote").replace(/[:"].*/s, "");

function contentsOf(document: Document): unknown {
  // Only the field knows whether `1.10` is a number or a version.
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number") node.value = node.source;
    },
  });
  try {
    // A JSON file names its schema in a field, which is for editors alone.
    if (isMap(document.contents)) document.delete("$schema");
    return document.toJS();
  } catch (error) {
    throw new ConfigFault([], unquoted(messageOf(error)));
  }
}

/** Where the path leads in the file, or as near as it gets. */
function offsetOf(node: unknown, [step, ...rest]: Path, nearest = 0): number {
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
  const item = isSeq(node) ? node.items[Number(step)] : undefined;
  const offset = ((pair?.key ?? item) as Node | undefined)?.range?.[0];
  return offset === undefined ? nearest : offsetOf(pair ? pair.value : item, rest, offset);
}
