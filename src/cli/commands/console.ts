import { LINK_MINUTES, signInLink } from "../../server/console/sign-in-link.ts";
import { findGateway, type GatewayOptions } from "../gateway/find-gateway.ts";

/** Prints the link alone on standard output, so that it can be piped to a browser. */
export async function showConsole(options: GatewayOptions): Promise<void> {
  const { url, token } = await findGateway(options);
  console.log(signInLink(url, token));
  console.error(`The link signs you in once, within ${LINK_MINUTES} minutes.`);
}
