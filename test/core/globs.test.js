import { expect, test } from "vitest";
import { globMatcher } from "../../src/core/globs.ts";

test.each([
  ["local/*", "local/small", true],
  ["local/*", "local/qwen/coder:7b", true],
  ["*coder*", "openrouter/qwen/qwen3-coder", true],
  ["local/{small,big}", "local/big", true],
  ["local/*", "local:small", false],
  ["ollama/qwen:7b", "ollama/qwen/7b", false],
  ["local/small", "local/small/", false],
  ["local/small", "./local/small", false],
  ["gpt-5.4", "gpt-5x4", false],
  ["!local/big", "local/small", false],
])("%s matches %s: %s", (glob, name, expected) => expect(globMatcher([glob])(name)).toBe(expected));
