import { defineConfig } from "vitest/config";

// Suites in folders of their own need more than Node, and have their own scripts.
export default defineConfig({ test: { include: ["test/*.test.js"], testTimeout: 20_000, isolate: false } });
