import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { mapLongIntegers } from "../core/exact-json.ts";
import type { JsonObject } from "../core/json.ts";

/** Says what is wrong with an input, if anything. */
export type InputChecker = (input: JsonObject) => string | undefined;

/** Python's patterns often have needless escapes, such as `\-`, which only the older syntax allows. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const OPTIONS = {
  strict: false,
  validateSchema: false,
  validateFormats: false,
  allErrors: true,
  code: { regExp: Object.assign(regExp, { code: "regExp" }) },
};

const withPlainNumbers = (value: JsonObject) => mapLongIntegers(value, Number) as JsonObject;

/** The SDK's own validator checks formats too, but can't compile a pattern with needless escapes. */
function draft7ValidatorFor(schema: JsonObject) {
  try {
    return new AjvJsonSchemaValidator().getValidator(schema);
  } catch {
    return new AjvJsonSchemaValidator(new Ajv(OPTIONS)).getValidator(schema);
  }
}

/** Tools' schemas are JSON Schema 2020-12 unless they say otherwise. The SDK's own validator knows only draft 7. */
function validatorFor(schema: JsonObject) {
  if (/draft-0\d/.test(String(schema.$schema))) return draft7ValidatorFor(schema);
  try {
    return new AjvJsonSchemaValidator(new Ajv2020(OPTIONS)).getValidator(schema);
  } catch {
    // Older servers write draft 7 without saying so, and its tuples don't compile as 2020-12.
    return draft7ValidatorFor(schema);
  }
}

/** Throws if the schema can't be compiled. `$async` is dropped, or Ajv would answer with a promise that nothing awaits. */
export function compileSchema({ $async: _, ...schema }: JsonObject): InputChecker {
  const validate = validatorFor(withPlainNumbers(schema));
  return (input) => validate(withPlainNumbers(input)).errorMessage;
}

/** For an MCP server's tool. A schema that can't be compiled leaves the checking to the server. */
export function checkerFor(schema: JsonObject): InputChecker {
  let check: InputChecker | undefined;
  return (input) => {
    try {
      check ??= compileSchema(schema);
    } catch {
      check = () => undefined;
    }
    return check(input);
  };
}
