// Webhooks are signed as the Standard Webhooks specification says, so its libraries can verify them in any language.
import { Webhook } from "standardwebhooks";
import { Fault, invalid, messageOf } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";

/** The body of a webhook. `text` is a sentence for a chat channel. */
export type WebhookEvent = { readonly type: string; readonly text: string; readonly data: JsonObject };

const BASE64_PREFIX = "whsec_";

function signerFor(secret: string): Webhook {
  const isEncoded = secret.startsWith(BASE64_PREFIX);
  const key = isEncoded ? Buffer.from(secret.slice(BASE64_PREFIX.length), "base64") : Buffer.from(secret);
  return new Webhook(key, { format: "raw" });
}

export function signedHeaders(secret: string, id: string, body: string): Record<string, string> {
  const now = new Date();
  return {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": signerFor(secret).sign(id, now, body),
  };
}

/**
 * Returns the event in a webhook's raw body. Throws an `unauthenticated` Fault if the signature is wrong, or was made
 * more than five minutes from now. An event can arrive twice, with the same `webhook-id` header.
 */
export function verifyWebhook(
  body: string | Uint8Array,
  headers: Headers | Readonly<Record<string, string | string[] | undefined>>,
  secret: string,
): WebhookEvent {
  if (typeof body !== "string" && !(body instanceof Uint8Array))
    throw invalid("body", "expected the request's text or bytes, before any JSON parsing");
  if (typeof secret !== "string" || !secret) throw invalid("secret", "expected the webhook's secret");
  const fields = headers instanceof Headers ? Object.fromEntries(headers) : headers;
  try {
    return signerFor(secret).verify(Buffer.from(body), fields as Record<string, string>) as WebhookEvent;
  } catch (error) {
    throw new Fault("unauthenticated", `The webhook can't be trusted: ${messageOf(error)}.`);
  }
}
