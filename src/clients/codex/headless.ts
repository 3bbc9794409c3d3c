import { objectOf } from "../../core/json.ts";
import type { Headless } from "../launch/headless.ts";

const TURNED_OFF = ["analytics.enabled", "check_for_update_on_startup", "features.plugins", "features.apps"];

export const headless: Headless = {
  args: [
    ...TURNED_OFF.flatMap((setting) => ["-c", `${setting}=false`]),
    ...["exec", "--json", "--skip-git-repo-check", "--sandbox=workspace-write", "-"],
  ],
  env: {},
  textIn(line) {
    const { type, text } = objectOf(line.item);
    return type === "agent_message" && text;
  },
};
