import { Fault, messageOf } from "../../core/fault.ts";
import { objectOf, parseJson, stringOf } from "../../core/json.ts";
import { withConfigHint } from "../config-option.ts";
import { findGateway, type GatewayOptions } from "../gateway/find-gateway.ts";

const TIMEOUT_MS = 60_000;

const notReloaded = (reason: string) =>
  new Fault("invalid_config", `Not reloaded, so the old config stays in force. ${reason}`);

/** Has a running gateway read its config again, and says why if it keeps the old one. */
export async function reload(options: GatewayOptions): Promise<void> {
  const { url, token } = await findGateway(options).catch((error) => {
    throw notReloaded(messageOf(error));
  });
  const response = await fetch(`${url}/admin/reload`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Fault("upstream_unreachable", `No gateway answers at ${url}. Start one, or give its address with --url.`);
  });
  const answer = objectOf(parseJson(await response.text()));
  if (answer.reloaded) return console.log("The gateway now uses the new config.");
  if (response.status === 401) {
    const refusal =
      "The admin token was refused. It is read from data_dir, so the config may be another gateway's, be empty, or have a new data_dir, which needs a restart. Use the gateway's config, or its CONFEREE_ADMIN_TOKEN.";
    throw notReloaded(withConfigHint(refusal, options));
  }
  const reason = stringOf(objectOf(answer.error).message) ?? `${url} answered with status ${response.status}.`;
  throw notReloaded(reason);
}
