// Exercism's exercises, as Aider's polyglot benchmark lays them out: LANGUAGE/exercises/practice/NAME.
import { existsSync, readdirSync } from "node:fs";
import { basename, extname, join, posix, resolve } from "node:path";
import shellQuote from "shell-quote";
import * as z from "zod";
import { Fault } from "../../core/fault.ts";
import { parseJson } from "../../core/json.ts";
import { readText } from "./read-text.ts";
import type { Row } from "./task.ts";

const CONFIG = ".meta/config.json";
/** These hold solutions. */
const ANSWERS = [".meta", ".approaches", ".articles"];
const DEEPEST = 4;

const files = z.array(z.string()).min(1);
const configSchema = z.object({ files: z.object({ solution: files, test: files, editor: files.catch([]) }) });

/** By the ending of the test files. Exercism ships most tests turned off, so each command turns them all on. */
const RUNNERS: Record<string, (tests: string) => { setup?: string; command: string }> = {
  ".py": (tests) => ({ command: `python3 -m unittest ${tests}` }),
  ".go": () => ({ command: "go test ./..." }),
  ".rs": () => ({ command: "cargo test -- --include-ignored" }),
  ".js": (tests) => ({
    setup: "npm install --no-audit --no-fund",
    command: `sed -i.bak -E 's/^( *)x(test|it|describe)([(.])/\\1\\2\\3/' ${tests} && npm test`,
  }),
  ".java": (tests) => ({ command: `sed -i.bak '/@Disabled/d' ${tests} && sh gradlew --no-daemon test` }),
  ".cpp": () => ({ command: "cmake -DEXERCISM_RUN_ALL_TESTS=1 -S . -B build && cmake --build build" }),
};

function exercisesIn(root: string, path: string, depth: number): string[] {
  if (existsSync(join(root, path, CONFIG))) return [path];
  if (depth === DEEPEST) return [];
  return readdirSync(join(root, path), { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("."))
    .flatMap(({ name }) => exercisesIn(root, posix.join(path, name), depth + 1));
}

function exerciseAt(root: string, workspace: string) {
  const at = (path: string) => join(root, workspace, path);
  const has = (path: string) => existsSync(at(path));
  const refusal = (problem: string) => new Fault("invalid_request", `${at(CONFIG)}: ${problem}`);
  const { data } = configSchema.safeParse(parseJson(readText(at(CONFIG))));
  if (!data) throw refusal("expected JSON that lists files.solution and files.test");
  const { solution, test, editor } = data.files;
  const runner = RUNNERS[extname(test[0] as string)];
  if (!runner) throw refusal(`can't run ${test[0]}; tests must end in one of ${Object.keys(RUNNERS).join(", ")}`);
  const pages = [".docs/introduction.md", ".docs/instructions.md", ".docs/instructions.append.md"];
  const instructions = pages.filter((page, index) => index === 1 || has(page)).map((page) => readText(at(page)).trim());
  const request = `Do this by editing ${solution.join(" and ")}. Tests that you can't see will use the names that are there, so keep them. Use only the standard library.`;
  return {
    id: workspace === "." ? basename(resolve(root)) : workspace.replace(/(^|\/)exercises\/practice\//, "$1"),
    prompt: [...instructions, request].join("\n\n"),
    workspace,
    // Go keeps its test cases in a second file, which is listed under `editor`.
    hidden: [...test, ...[...editor.filter((file) => file.endsWith("_test.go")), ...ANSWERS].filter(has)],
    ...runner(shellQuote.quote(test)),
  };
}

/** Reads every exercise at or under a folder. */
export function readExercises(root: string): Row[] {
  const found = exercisesIn(root, ".", 0).sort();
  if (!found.length)
    throw new Fault("invalid_request", `${root} is a folder, and has no exercise with a ${CONFIG}. Name a task file.`);
  return found.map((workspace) => ({ line: 0, value: exerciseAt(root, workspace) }));
}
