// Reads the person's own settings for Claude Code.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Fault } from "../../core/fault.ts";
import { isObject, type JsonObject, objectOf, parseJson } from "../../core/json.ts";
import type { LaunchSession } from "../launch/launcher.ts";

function readJson(file: string): unknown {
  try {
    return parseJson(new TextDecoder().decode(readFileSync(file)));
  } catch {
    return undefined;
  }
}

/** The last value of an option, and the arguments without that option. */
function takeOption(args: readonly string[], option: string): { value?: string; rest: string[] } {
  const rest: string[] = [];
  let value: string | undefined;
  for (let at = 0; at < args.length; at += 1) {
    const arg = args[at] as string;
    if (arg === "--") return { value, rest: rest.concat(args.slice(at)) };
    if (arg === option) value = args[++at] ?? "";
    else if (arg.startsWith(`${option}=`)) value = arg.slice(option.length + 1);
    else rest.push(arg);
  }
  return { value, rest };
}

/** What `--settings` gives, as JSON or in a file, and the other arguments. Throws a Fault if it can't be read. */
export function takeSettings(args: readonly string[], cwd: string): { given: JsonObject; args: string[] } {
  const { value = "{}", rest } = takeOption(args, "--settings");
  const given = value.trimStart().startsWith("{") ? parseJson(value) : readJson(resolve(cwd, value));
  if (isObject(given)) return { given, args: rest };
  throw new Fault("invalid_config", "--settings: expected a JSON object, or the path of a file that holds one.");
}

/** The status line that Claude Code would show without ours, or an empty object. */
export function ownStatusLine(given: JsonObject, args: readonly string[], { cwd, env }: LaunchSession): JsonObject {
  const { value: sources = "user,project,local" } = takeOption(args, "--setting-sources");
  const files = {
    local: join(cwd, ".claude", "settings.local.json"),
    project: join(cwd, ".claude", "settings.json"),
    user: join(env.CLAUDE_CONFIG_DIR || join(env.HOME ?? homedir(), ".claude"), "settings.json"),
  };
  const read = Object.entries(files).flatMap(([source, file]) => (sources.includes(source) ? [readJson(file)] : []));
  return [given, ...read].map((settings) => objectOf(settings).statusLine).find(isObject) ?? {};
}
