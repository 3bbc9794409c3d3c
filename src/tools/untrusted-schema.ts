// Checks input against a JSON Schema that a client sent. A pattern or a reference in one can take for ever to evaluate,
// so the work is done on a thread of its own, within a time limit.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { stringifyExact } from "../core/exact-json.ts";
import { messageOf } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";
import type { SchemaAnswer, SchemaQuestion } from "./schema-thread.ts";

/** A thread can run only compiled code, which this path finds from the source too. */
const THREAD_FILE = new URL("../../dist/tools/schema-thread.js", import.meta.url);

let thread: Worker | undefined;
let lastAnswer: Promise<unknown> = Promise.resolve();

async function askNow(question: SchemaQuestion): Promise<SchemaAnswer> {
  try {
    thread ??= new Worker(THREAD_FILE, { execArgv: [] });
    thread.ref();
    thread.postMessage(question);
    const [answer] = await once(thread, "message");
    thread.unref();
    return answer;
  } catch (error) {
    thread = undefined;
    return { failure: messageOf(error) };
  }
}

/** Questions take turns, and none rejects. */
function ask(question: SchemaQuestion): Promise<SchemaAnswer> {
  const answer = lastAnswer.then(() => askNow(question));
  lastAnswer = answer;
  return answer;
}

/** Why a schema can't be compiled, if it can't. */
export const problemWithSchema = async (schema: JsonObject): Promise<string | undefined> =>
  (await ask({ schema: stringifyExact(schema) })).failure;

/** Says what is wrong with an input, if anything. Once it has run out of time, it refuses every input. */
export function untrustedCheckerFor(schema: JsonObject): (input: JsonObject) => Promise<string | undefined> {
  let answer: SchemaAnswer = {};
  return async (input) => {
    if (!answer.failure) answer = await ask({ schema: stringifyExact(schema), input: stringifyExact(input) });
    return answer.failure ? `its schema could not be checked (${answer.failure})` : answer.problem;
  };
}
