import { usesDefaultFolder } from "../config/config.ts";
import type { Engine } from "../engine/engine.ts";
import { runOfApproval } from "../runs/ids.ts";
import { type Endpoint, jsonHandler } from "./endpoints.ts";
import { readBody } from "./exchange.ts";
import { actorOf } from "./run-endpoints.ts";

/** Configs share the default data folder, and there a key is for its own config's runs alone. */
async function requireOwnRun({ config, runs }: Engine, approval: string): Promise<void> {
  if (usesDefaultFolder(config)) await runs.agentOf(runOfApproval(approval));
}

/** All that an approver's key can do: read an approval whose id it was given, and decide it. */
export const APPROVAL_ENDPOINTS: readonly Endpoint[] = [
  {
    method: "GET",
    path: "/v1/approvals/:param",
    forApprovers: true,
    handle: jsonHandler(async (engine, { param = "" }) => {
      await requireOwnRun(engine, param);
      return engine.runs.approval(param);
    }),
  },
  {
    method: "POST",
    path: "/v1/approvals/:param",
    forApprovers: true,
    rated: true,
    handle: jsonHandler(async (engine, { caller, param = "", ...sent }) => {
      await requireOwnRun(engine, param);
      return engine.runs.decide(param, readBody(sent), actorOf(caller));
    }),
  },
];
