import { Fault } from "../../core/fault.ts";
import { adminToken } from "../../server/admin/admin-token.ts";
import { withStore } from "../command.ts";
import type { ConfigOption } from "../config-option.ts";
import { LOCAL_GATEWAY } from "./gateway-routes.ts";

export type GatewayOptions = ConfigOption & { readonly url?: string };

/** The running gateway's address, without a slash at its end, and its admin token. */
export async function findGateway({ config, url = LOCAL_GATEWAY }: GatewayOptions) {
  if (!/^https?:\/\/[^?#]+$/.test(url) || !URL.canParse(url))
    throw new Fault("invalid_config", "--url: expected the gateway's address, such as http://127.0.0.1:4141.");
  const token =
    process.env.CONFEREE_ADMIN_TOKEN?.trim() ||
    (await withStore({ config }, async ({ dataDir }) => adminToken(process.env, dataDir)));
  return { url: url.replace(/\/+$/, ""), token };
}
