import { unescape as percentDecoded } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "undici";
import { stringifyExact } from "../core/exact-json.ts";
import type { WebhookConfig } from "./config.ts";
import { signedHeaders, type WebhookEvent } from "./signature.ts";

const WAITS_MS = [0, 500, 2000];
const TIMEOUT_MS = 5000;

/** `id` is the same whenever one event is sent again, so that a receiver can drop the repeat. */
export type OutgoingEvent = WebhookEvent & { readonly id: string };

/** Posts an event, with up to three attempts. Resolves with whether it was accepted, and rejects only on abort. */
export async function sendWebhook(
  { url, secret }: WebhookConfig,
  dispatcher: Dispatcher,
  { id, ...event }: OutgoingEvent,
  signal: AbortSignal,
): Promise<boolean> {
  const body = stringifyExact(event);
  const address = new URL(url);
  for (const wait of WAITS_MS) {
    await sleep(wait, undefined, { signal }).catch(() => {});
    const headers = { ...signedHeaders(secret, id, body), authorization: basicAuthorization(address) };
    if (await accepts(address, { dispatcher, body, headers, signal })) return true;
    signal.throwIfAborted();
  }
  return false;
}

/** The header for a URL's `user:password@`, which undici would drop. */
function basicAuthorization({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(percentDecoded(`${username}:${password}`)).toString("base64")}`;
}

type Posting = Pick<Dispatcher.RequestOptions, "body" | "headers" | "signal"> & { readonly dispatcher: Dispatcher };

async function accepts(address: URL, posting: Posting): Promise<boolean> {
  const { request } = await import("undici");
  try {
    const { statusCode, body } = await request(address, { ...posting, method: "POST", headersTimeout: TIMEOUT_MS });
    body.on("error", () => {}).destroy();
    return statusCode < 300;
  } catch {
    return false;
  }
}
