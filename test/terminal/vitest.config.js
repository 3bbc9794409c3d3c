import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["test/terminal/*.test.js"], testTimeout: 30_000 } });
