import { adminToken } from "../../server/admin/admin-token.ts";
import { withStore } from "../command.ts";
import type { ConfigOption } from "../config-option.ts";
import { LOCAL_GATEWAY, rootOf } from "./gateway-routes.ts";

export type GatewayOptions = ConfigOption & { readonly url?: string };

/** The running gateway's address, without a slash at its end, and its admin token. */
export async function findGateway({ config, url = LOCAL_GATEWAY }: GatewayOptions) {
  const root = rootOf(url);
  const token =
    process.env.CONFEREE_ADMIN_TOKEN?.trim() ||
    (await withStore({ config }, async ({ dataDir }) => adminToken(process.env, dataDir)));
  return { url: root, token };
}
