import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "undici";
import * as z from "zod";
import type { Approval, RunState } from "./state.ts";

export const webhookSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: "expected an http or https URL" }),
  secret: z.string().min(16),
});
type Webhook = z.infer<typeof webhookSchema>;

const WAITS_MS = [0, 500, 2000];
const TIMEOUT_MS = 5000;

/** Signed as the Standard Webhooks specification says, so that its libraries can verify it. */
function signedHeaders(secret: string, id: string, body: string) {
  const key = secret.startsWith("whsec_") ? Buffer.from(secret.slice("whsec_".length), "base64") : secret;
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${signature}`,
  };
}

/** Says that an approval is waiting. The task and the arguments stay out of it, since it goes to chat and pagers. */
export async function announce(
  { url, secret }: Webhook,
  dispatcher: Dispatcher,
  run: RunState,
  approval: Approval,
): Promise<boolean> {
  const { id, kind, tool, risk, expires_at } = approval;
  const text = `The agent ${run.start.agent} is waiting for an approval (${kind}, ${risk} risk). See: conferee runs show ${run.id}`;
  const body = JSON.stringify({
    type: "approval.requested",
    text,
    data: { run: run.id, agent: run.start.agent, approval: { id, kind, tool, risk, expires_at } },
  });
  const { origin, pathname, search } = new URL(url);
  for (const wait of WAITS_MS) {
    await sleep(wait);
    const request = {
      origin,
      path: pathname + search,
      method: "POST",
      body,
      headers: signedHeaders(secret, id, body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    const response = await dispatcher.request(request).catch(() => undefined);
    await response?.body.dump();
    if (response && response.statusCode < 300) return true;
  }
  return false;
}
