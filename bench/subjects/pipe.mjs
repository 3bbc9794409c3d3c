import { join } from "node:path";

/** The floor. It cannot translate, so its clients speak the upstream's dialect. */
export const pipe = {
  name: "pipe",
  title: "Byte pipe",
  readyPath: "/healthz",
  args: ({ port, upstream }) => [join(import.meta.dirname, "pipe-server.mjs"), String(port), upstream.origin],
  // No command can be quicker than Node with nothing to do.
  helpArgs: ["--eval", "0"],
};
