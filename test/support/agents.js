// The headers by which the gateway knows each coding agent.
export const claude = (more) => ({ "x-claude-code-session-id": "one", ...more });

export const codex = (fields) => ({
  "session-id": "one",
  "x-codex-turn-metadata": JSON.stringify({ request_kind: "turn", thread_source: "user", ...fields }),
});

export const opencode = (more) => ({ "user-agent": "opencode/1.19.5", "x-session-id": "one", ...more });

export const ADVICE = "1. Add an index.";

/** A config whose route `coder` has these fields too, with prices of 1 and 5 dollars for a million tokens. */
export const coder = (fields, routes) => ({
  models: { "chat/small": { price: { input: 1, output: 1 } }, "messages/big": { price: { input: 5, output: 5 } } },
  routes: { coder: { executor: "chat/small", advisors: [{ model: "messages/big" }], ...fields }, ...routes },
});

/** An executor that makes this call once in each task, and then answers. */
export const callsOnce = (name) => (seen) => (seen.parts.at(-1).kind === "result" ? "Done." : [{ call: name }]);
