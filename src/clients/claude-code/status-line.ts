// Claude Code's status line: a program of its own, which runs every second and so loads next to nothing.
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import type { JsonObject } from "../../core/json.ts";
import { KEY_VARIABLE } from "../launch/launcher.ts";
import { ownLine } from "./own-status-line.ts";
import { statusText } from "./status-text.ts";

/** `own` is the person's own `statusLine` setting. */
export type StatusLineSetup = { readonly url: string; readonly route: string; readonly own: JsonObject };

const GATEWAY_TIMEOUT_MS = 700;

const file = process.argv[2] as string;
const { url, route, own }: StatusLineSetup = JSON.parse(readFileSync(file, "utf8"));
const input = await text(process.stdin);

/** `fetch` would double this program's running time. */
async function ourLine(): Promise<string> {
  const { get } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  const address = `${url}/v1/conversations/${encodeURIComponent(JSON.parse(input).session_id)}`;
  const headers = { authorization: `Bearer ${process.env[KEY_VARIABLE]}` };
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    get(address, { headers, signal: AbortSignal.timeout(GATEWAY_TIMEOUT_MS) }, resolve).on("error", reject),
  );
  const body = await text(response);
  // A conversation is unknown until its first request.
  if (response.statusCode === 404) return statusText(route);
  if (response.statusCode !== 200) return `${route} · the gateway answered ${response.statusCode}`;
  return statusText(route, JSON.parse(body));
}

const lines = await Promise.all([
  ownLine(own, input, dirname(file)),
  ourLine().catch(() => `${route} · the gateway is not answering`),
]);
console.log(lines.filter(Boolean).join("\n"));
