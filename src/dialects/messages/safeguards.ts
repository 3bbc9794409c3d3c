// Anthropic's `safeguards` and `safeguard_results`, on which Claude Code's auto mode relies.
import type { Ending } from "../../core/events.ts";
import { type JsonObject, objectOf, objectsIn } from "../../core/json.ts";
import type { CallVerdict, Safeguards } from "../../core/safeguards.ts";
import { wireIn } from "../../core/wire.ts";

const TYPE = "dangerous_tool_use";

/** The person's rules and surroundings. The rest of the context is bookkeeping for Anthropic's own classifier. */
const CONTEXT_FIELDS = ["platform", "live_cwd", "home_dir", "trusted_directories", "rules", "auto_mode", "git_state"];

const isOurs = ({ type }: JsonObject) => type === TYPE;
const resultsIn = (ending: Ending) => objectsIn(wireIn("messages", ending)?.json.safeguard_results);

const writeVerdict = ({ flagged, explanation, wire }: CallVerdict): JsonObject =>
  wire ?? { type: "evaluated", outcome: flagged ? "flagged" : "not_flagged", explanation };

export const safeguards: Safeguards = {
  askedIn(request) {
    const asked = objectsIn(wireIn("messages", request)?.json.safeguards).find(isOurs);
    const context = objectOf(asked?.classifier_context);
    return asked && Object.fromEntries(CONTEXT_FIELDS.map((field) => [field, context[field]]));
  },
  read(ending) {
    const status = objectOf(resultsIn(ending).find(isOurs)?.status);
    if (status.type !== "available") return undefined;
    const entries = Object.entries(objectOf(status.tool_uses)).map(([id, json]) => [id, objectOf(json)] as const);
    return new Map(entries.map(([id, wire]) => [id, { flagged: wire.outcome === "flagged", wire }]));
  },
  write(reply, verdicts) {
    const results = resultsIn(reply);
    const given = results.find(isOurs);
    const tool_uses = Object.fromEntries([...verdicts].map(([id, verdict]) => [id, writeVerdict(verdict)]));
    const status = { ...(safeguards.read(reply) && objectOf(given?.status)), type: "available", tool_uses };
    const safeguard_results = [{ ...given, type: TYPE, status }, ...results.filter((each) => !isOurs(each))];
    // A whole reply has them among its own fields, and a stream in its last delta.
    const { json, container } = wireIn("messages", reply) ?? {};
    const delta = { ...objectOf(container?.delta), safeguard_results };
    return {
      ...reply,
      wire: {
        dialect: "messages",
        json: { ...json, safeguard_results },
        container: { ...container, safeguard_results: container?.safeguard_results && safeguard_results, delta },
      },
    };
  },
};
