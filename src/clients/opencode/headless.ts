import { objectOf } from "../../core/json.ts";
import type { Headless } from "../launch/headless.ts";

const TURNED_OFF = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"];

export const headless: Headless = {
  // Without a title, it pays a model to write one.
  args: ["run", "--format=json", "--auto", "--title=Task"],
  env: Object.fromEntries(TURNED_OFF.map((what) => [`OPENCODE_DISABLE_${what}`, "1"])),
  textIn: ({ type, part }) => type === "text" && objectOf(part).text,
};
