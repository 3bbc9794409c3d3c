import { Fault } from "../../core/fault.ts";
import { isObject, objectOf, parseJson } from "../../core/json.ts";
import { KEY_VARIABLE, type Launcher } from "../launch/launcher.ts";
import { replyRoom } from "../launch/route-description.ts";
import { headless } from "./headless.ts";

export const launcher: Launcher = {
  package: "opencode-ai",
  keyVariable: KEY_VARIABLE,
  headless,
  async command({ url, route, args, session }) {
    const given = parseJson(session?.env.OPENCODE_CONFIG_CONTENT || "{}");
    if (!isObject(given)) throw new Fault("invalid_config", "OPENCODE_CONFIG_CONTENT: expected a JSON object.");
    const { name, context_window: context } = route;
    // Unless told, it replaces each image with an error. The gateway knows what to do for an executor that can't see.
    const modalities = { input: ["text", "image"], output: ["text"] };
    const conferee = {
      npm: "@ai-sdk/openai-compatible",
      name: "Conferee",
      options: { baseURL: `${url}/v1`, apiKey: `{env:${KEY_VARIABLE}}` },
      models: { [name]: { limit: context && { context, output: replyRoom(route) }, modalities } },
    };
    const model = `conferee/${name}`;
    // The person's config can give each of opencode's agents a model, which beats the general one.
    const agent = { ...objectOf(given.agent) };
    for (const each of ["build", "plan", "general", "explore", "title", "compaction"])
      agent[each] = { ...objectOf(agent[each]), model };
    const config = {
      ...given,
      model,
      small_model: model,
      provider: { conferee },
      ...(session && { enabled_providers: ["conferee"], agent }),
    };
    return { env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(config, null, 2) }, args };
  },
};
