// The thread on which clients' schemas are compiled and applied.
import { createContext, Script } from "node:vm";
import { parentPort } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { messageOf } from "../core/fault.ts";
import { compileSchema, type InputChecker } from "./input-checker.ts";

/** Both are JSON. Without an input, the schema is only compiled. */
export type SchemaQuestion = { readonly schema: string; readonly input?: string };

/** `problem` is what is wrong with the input, and `failure` is why the schema could not be used. */
export type SchemaAnswer = { readonly problem?: string; readonly failure?: string };

const LIMIT_MS = 1000;
const KEPT_CHARACTERS = 1_000_000;

const checkers = new LRUCache<string, InputChecker>({
  max: 512,
  maxSize: KEPT_CHARACTERS,
  sizeCalculation: (_checker, schema) => schema.length,
  memoMethod: (schema) => compileSchema(JSON.parse(schema)),
});

const runWork = new Script("work()");
const context = createContext();

function answer({ schema, input }: SchemaQuestion): SchemaAnswer {
  context.work = () => {
    const check = checkers.memo(schema);
    return input && check(JSON.parse(input));
  };
  try {
    // Only a script's timeout can stop code that never yields, such as a regular expression.
    return { problem: runWork.runInContext(context, { timeout: LIMIT_MS }) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

parentPort?.on("message", (question) => parentPort?.postMessage(answer(question)));
