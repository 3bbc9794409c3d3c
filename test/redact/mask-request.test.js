import { expect, test } from "vitest";
import { maskPart } from "../../src/redact/mask-request.ts";
import { redact } from "../../src/redact/redact.ts";

const SECRET = ["example", "4471"].join("-");
const callWith = (json) => ({ kind: "call", id: "call_1", name: "deploy", arguments: json });

test.each([
  '{"env":[{"name":"DB_PASSWORD","value":"§"}]}',
  '{"args":["--password","§"],"id":12345678901234567890}',
  '{"command":["mysql","-u","app","-p§"]}',
])("masks a secret that only its neighbour gives away in the arguments %s", (template) => {
  const masked = maskPart(callWith(template.replace("§", SECRET)), redact);
  expect(masked.arguments).toBe(template.replace("§", "[redacted]"));
});

test("masks a password that is a number, and leaves the arguments JSON", () => {
  const masked = maskPart(callWith('{"password":20481234,"port":5432}'), redact);
  expect(JSON.parse(masked.arguments)).toEqual({ password: "[redacted]", port: 5432 });
});

test("a call without a secret stays the same object", () => {
  const call = callWith('{"args": ["--verbose", "build"], "max_tokens": 4096}');
  expect(maskPart(call, redact)).toBe(call);
});
