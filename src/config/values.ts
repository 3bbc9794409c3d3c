import * as z from "zod";
import type { Environment } from "../core/environment.ts";
import { isObject } from "../core/json.ts";
import { ConfigFault, type Path, schemaAt } from "./config.ts";

const DEEPEST = 32;

/** Says of a field that it needn't be read, so that its variables needn't be set. */
export type Skip = (path: Path) => boolean;

/** Turns what a file says into what the schema takes: variables are filled in, and text gets its field's type. */
export function resolveValues(value: unknown, path: Path, env: Environment, skip?: Skip): unknown {
  if (path.length > DEEPEST) throw new ConfigFault(path.slice(0, 2), "nests too deep");
  if (typeof value === "string") return typed(filledIn(value, path, env), schemaAt(path));
  if (Array.isArray(value)) return value.map((each, index) => resolveValues(each, [...path, index], env, skip));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, each]) => {
    const at = [...path, key];
    if (skip?.(at)) return [];
    if (each !== null) return [[key, resolveValues(each, at, env, skip)]];
    // A provider's name alone switches it on.
    if (path.join() === "providers") return [[key, {}]];
    // An empty field is left out. An unknown one stays, to be refused: `{ usd: 1,5 }` and `{ usd:2 }` make those.
    const isGluedToValue = /^(headers|env)$/.test(String(path.at(-1))) && key.includes(":");
    return schemaAt(at) && !isGluedToValue ? [] : [[key, null]];
  });
  return Object.fromEntries(entries);
}

function filledIn(text: string, path: Path, env: Environment): string {
  return text.replace(/\$(\$?)\{([^{}]*)\}/g, (written, escaped, name) => {
    if (escaped) return written.slice(1);
    if (!/^\w+$/.test(name))
      throw new ConfigFault(path, "only a name may stand in a variable's braces; double the $ to keep them as text");
    const filled = env[name];
    if (filled === undefined) throw new ConfigFault(path, `the environment variable ${name} is not set`);
    return filled;
  });
}

function typed(text: string, schema: unknown): unknown {
  if (schema instanceof z.ZodNumber && text.trim() && Number.isFinite(Number(text))) return Number(text);
  if (schema instanceof z.ZodBoolean && /^(true|false)$/.test(text)) return text === "true";
  return text;
}
