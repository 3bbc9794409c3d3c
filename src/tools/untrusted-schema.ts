// Checks input against a JSON Schema that a client sent. A pattern or a reference in one can take for ever to evaluate.
import { setImmediate as nextTick } from "node:timers/promises";
import { createContext, Script } from "node:vm";
import { messageOf } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";
import { compileSchema, type InputChecker } from "./input-checker.ts";

const LIMIT_MS = 1000;
const runWork = new Script("work()");
const context = createContext();

/** Only a script's timeout can stop code that never yields, such as a regular expression. */
function withinTimeLimit<T>(work: () => T): T {
  context.work = work;
  return runWork.runInContext(context, { timeout: LIMIT_MS });
}

const compile = (schema: JsonObject) => withinTimeLimit(() => compileSchema(schema));

/** Rejects if the schema can't be compiled. It yields first, so that a list of schemas holds up no other request. */
export async function checkSchema(schema: JsonObject): Promise<void> {
  await nextTick();
  compile(schema);
}

/** Once the checker has run out of time, it refuses every input. */
export function untrustedCheckerFor(schema: JsonObject): InputChecker {
  let validate: InputChecker | undefined;
  let failure: string | undefined;
  return (input) => {
    if (failure) return failure;
    try {
      validate ??= compile(schema);
      return withinTimeLimit(() => validate?.(input));
    } catch (error) {
      failure = `its schema could not be checked (${messageOf(error)})`;
      return failure;
    }
  };
}
