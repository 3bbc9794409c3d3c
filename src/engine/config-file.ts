import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { type Document, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument } from "yaml";
import { Fault, messageOf } from "../core/fault.ts";
import { isObject } from "../core/json.ts";
import type { Environment } from "../models/presets.ts";
import { IN_MEMORY } from "../store/sqlite.ts";
import { type Config, ConfigFault, type Path, parseConfig } from "./config.ts";

/**
 * Reads a YAML or JSON config and hands it to `use`. Whether the reading or the using finds a mistake, the Fault says
 * on which line it is.
 */
export function withConfigFile<T>(file: string, env: Environment, use: (config: Config) => T): T {
  const lines = new LineCounter();
  const document = parseDocument(read(file), { lineCounter: lines, prettyErrors: false, merge: true });
  const at = (offset: number, problem: string) =>
    new Fault("invalid_config", `${file}, line ${lines.linePos(offset).line}: ${problem}`);
  const [syntax] = document.errors;
  // The parser's message can quote the line, which may hold a key.
  if (syntax) throw at(syntax.pos[0], `not valid YAML (${syntax.message.split(/[:"]/)[0]})`);
  try {
    return use(anchored(parseConfig(expand(contentsOf(document) ?? {}, [], env)), dirname(file)));
  } catch (error) {
    throw error instanceof ConfigFault ? at(offsetOf(document.contents, error.path), error.message) : error;
  }
}

/** Paths in a file are relative to its folder. */
function anchored(config: Config, folder: string): Config {
  const { data_dir, mcp_servers } = config;
  const absolute = (path: string) => resolve(folder, path.replace(/^~(?=\/|$)/, homedir));
  const servers = Object.entries(mcp_servers).map(([name, server]) => [
    name,
    { ...server, cwd: absolute(server.cwd ?? ".") },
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
    throw new Fault("invalid_config", `Can't read ${file} as UTF-8 text: ${messageOf(error)}`);
  }
}

function contentsOf(document: Document): unknown {
  try {
    // A JSON file names its schema in a field, which is for editors alone.
    if (isMap(document.contents)) document.delete("$schema");
    return document.toJS();
  } catch (error) {
    throw new ConfigFault([], messageOf(error));
  }
}

/** Fills in `${VARIABLE}`. A field with nothing after its colon counts as left out, except a provider's name. */
function expand(value: unknown, path: Path, env: Environment): unknown {
  if (path.length > 32) throw new ConfigFault(path.slice(0, 2), "nests too deep");
  if (Array.isArray(value)) return value.map((each, index) => expand(each, [...path, index], env));
  if (isObject(value)) {
    const entries = Object.entries(value).map(
      ([key, each]) => [key, each ?? (path.join() === "providers" ? {} : null)] as const,
    );
    return Object.fromEntries(
      entries.filter(([, each]) => each !== null).map(([key, each]) => [key, expand(each, [...path, key], env)]),
    );
  }
  if (typeof value !== "string") return value;
  return value.replace(/\$(\$?)\{(\w+)\}/g, (written, escaped, name) => {
    const filled = escaped ? written.slice(1) : env[name];
    if (filled === undefined) throw new ConfigFault(path, `the environment variable ${name} is not set`);
    return filled;
  });
}

/** Where the path leads in the file, or as near as it gets. */
function offsetOf(node: unknown, [step, ...rest]: Path, nearest = 0): number {
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
  const item = isSeq(node) ? node.items[Number(step)] : undefined;
  const offset = ((pair?.key ?? item) as Node | undefined)?.range?.[0];
  return offset === undefined ? nearest : offsetOf(pair ? pair.value : item, rest, offset);
}
