// Checking a config takes longer than a hook may, so an ordinary event reads only its checkpoints.
import { parse } from "yaml";
import type { CheckpointSettings } from "../advisor/checkpoints/index.ts";
import { isObject, objectOf } from "../core/json.ts";

const isCount = (value: unknown) => Number.isInteger(value) && Number(value) >= 2;

const IS_PLAIN: Record<keyof CheckpointSettings, (value: unknown) => boolean> = {
  before_tools: (value) =>
    Array.isArray(value) && value.every((glob) => typeof glob === "string" && /^[^\s$]+$/.test(glob)),
  stuck: isCount,
  every: isCount,
  done: (value) => typeof value === "boolean",
};

/** The checkpoints of this route, or of the only one. Undefined for anything unusual, which is for the full check to read. */
export function writtenCheckpoints(config: string, name: string | undefined): CheckpointSettings | undefined {
  try {
    const routes = objectOf(objectOf(parse(config, { merge: true, logLevel: "error" })).routes);
    const [only, another] = Object.values(routes);
    const route = name === undefined ? !another && only : routes[name];
    const checkpoints = isObject(route) && route.advisors && (route.checkpoints ?? {});
    if (!isObject(checkpoints)) return undefined;
    const isPlain = Object.entries(checkpoints).every(([field, value]) =>
      IS_PLAIN[field as keyof CheckpointSettings]?.(value),
    );
    return isPlain ? checkpoints : undefined;
  } catch {
    return undefined;
  }
}
