import { defineConfig } from "vitest/config";

const ON_BOTH =
  "budgets caller-tools console conversation-status hidden-rounds keys key-budgets ledger retention run-deciders run-durability run-gate run-outages size-limit split store* team-views* edit-keys budget-warnings upgrade".split(
    " ",
  );

export default defineConfig({
  test: {
    include: ["test/postgres/*.test.js", ...ON_BOTH.map((name) => `test/*/${name}.test.js`)],
    testTimeout: 40_000,
    hookTimeout: 40_000,
    isolate: false,
  },
});
