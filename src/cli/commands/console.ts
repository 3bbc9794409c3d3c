import { Fault } from "../../core/fault.ts";
import { adminToken } from "../../server/admin-token.ts";
import { LINK_MINUTES, signInLink } from "../../server/console-link.ts";
import { withStore } from "../command.ts";
import type { ConfigOption } from "../open-engine.ts";

/** Prints the link alone on standard output, so that it can be piped to a browser. */
export async function showConsole({ config, url = "http://127.0.0.1:4141" }: ConfigOption & { url?: string }) {
  if (!/^https?:\/\/[^?#]+$/.test(url) || !URL.canParse(url))
    throw new Fault("invalid_config", "--url: expected the gateway's address, such as http://127.0.0.1:4141.");
  const token = await withStore({ config }, async ({ dataDir }) => adminToken(process.env, dataDir));
  console.log(signInLink(url, token));
  console.error(`The link signs you in once, within ${LINK_MINUTES} minutes.`);
}
