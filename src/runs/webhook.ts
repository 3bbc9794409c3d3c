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

/**
 * Says that an approval is waiting. The task and the arguments stay out of it, since it goes to chat and pagers.
 * Resolves with whether it was delivered, and rejects only when `signal` is aborted.
 */
export async function announce(
  { url, secret }: Webhook,
  dispatcher: Dispatcher,
  run: RunState,
  approval: Approval,
  signal: AbortSignal,
): Promise<boolean> {
  const { id, kind, tool, risk, expires_at } = approval;
  const text = `The agent ${run.start.agent} is waiting for an approval (${kind}, ${risk} risk). See: conferee runs show ${run.id}`;
  const body = JSON.stringify({
    type: "approval.requested",
    text,
    data: { run: run.id, agent: run.start.agent, approval: { id, kind, tool, risk, expires_at } },
  });
  const { origin, pathname, search } = new URL(url);
  const request = { origin, path: pathname + search, method: "POST", body, signal };
  for (const wait of WAITS_MS) {
    await sleep(wait, undefined, { signal }).catch(() => {});
    if (await accepts(dispatcher, { ...request, headers: signedHeaders(secret, id, body) })) return true;
    signal.throwIfAborted();
  }
  return false;
}

async function accepts(dispatcher: Dispatcher, request: Dispatcher.RequestOptions): Promise<boolean> {
  try {
    const { statusCode, body } = await dispatcher.request({ ...request, headersTimeout: TIMEOUT_MS });
    body.on("error", () => {}).destroy();
    return statusCode < 300;
  } catch {
    return false;
  }
}
