import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/browser/*.test.js"],
    testTimeout: 90_000,
    hookTimeout: 60_000,
    fileParallelism: false,
    isolate: false,
    expect: { poll: { timeout: 15_000 } },
  },
});
