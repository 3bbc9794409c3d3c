import { defineConfig } from "vitest/config";

/** These need more than Node, and have scripts of their own. */
const SUITES_APART = ["agents", "browser", "model", "package", "postgres", "python", "terminal"];

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    exclude: SUITES_APART.map((suite) => `test/${suite}/**`),
    testTimeout: 20_000,
    isolate: false,
  },
});
