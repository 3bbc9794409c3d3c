import { join } from "node:path";

export const mock = {
  name: "mock",
  title: "Mock upstream",
  readyPath: "/healthz",
  args: ({ port }) => [join(import.meta.dirname, "../mock/server.mjs"), String(port)],
};
