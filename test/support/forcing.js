/** The `tool_choice` that forces a consultation on each API. */
export const FORCE = {
  messages: { type: "tool", name: "conferee:advisor" },
  chat: "conferee:advisor",
  responses: { type: "conferee:advisor" },
};
