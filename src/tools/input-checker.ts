import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { mapLongIntegers } from "../core/exact-json.ts";
import type { JsonObject } from "../core/json.ts";

type Validate = (input: unknown) => { errorMessage?: string };

const OPTIONS = { strict: false, validateSchema: false, validateFormats: false, allErrors: true };

/** MCP's schemas are JSON Schema 2020-12 unless they say otherwise. The SDK's own validator knows only draft 7. */
function compile(schema: JsonObject): Validate {
  const isDraft7 = /draft-0\d/.test(String(schema.$schema));
  // Older servers write draft 7 without saying so, and its tuples don't compile as 2020-12.
  for (const ajv of isDraft7 ? [undefined] : [new Ajv2020(OPTIONS), undefined]) {
    try {
      return new AjvJsonSchemaValidator(ajv).getValidator(schema);
    } catch {}
  }
  return () => ({});
}

/** Checks input against a tool's schema. A schema that can't be compiled leaves the checking to its server. */
export function checkerFor(schema: JsonObject): (input: JsonObject) => string | undefined {
  let validate: Validate | undefined;
  return (input) => {
    validate ??= compile(mapLongIntegers(schema, Number) as JsonObject);
    return validate(mapLongIntegers(input, Number)).errorMessage;
  };
}
