// Claude Code's status line: a program of its own, which runs every second and so loads next to nothing.
import { exec } from "node:child_process";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { JsonObject } from "../../core/json.ts";
import { KEY_VARIABLE } from "../launcher.ts";
import { statusText } from "./status-text.ts";

/** `own` is the person's own `statusLine` setting. */
export type StatusLineSetup = { readonly url: string; readonly route: string; readonly own: JsonObject };

const GATEWAY_TIMEOUT_MS = 800;

const file = process.argv[2] as string;
const { url, route, own }: StatusLineSetup = JSON.parse(readFileSync(file, "utf8"));
const input = await text(process.stdin);

/** `fetch` would double this program's running time. */
async function ourLine(): Promise<string> {
  const { get } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  const address = `${url}/v1/conversations/${encodeURIComponent(JSON.parse(input).session_id)}`;
  const headers = { authorization: `Bearer ${process.env[KEY_VARIABLE]}` };
  const response = await new Promise<import("node:http").IncomingMessage>((resolve, reject) =>
    get(address, { headers, signal: AbortSignal.timeout(GATEWAY_TIMEOUT_MS) }, resolve).on("error", reject),
  );
  const body = await text(response);
  // A conversation is unknown until its first request.
  if (response.statusCode === 404) return statusText(route);
  if (response.statusCode !== 200) return `${route} · the gateway answered ${response.statusCode}`;
  return statusText(route, JSON.parse(body));
}

/** Runs the person's command only when Claude Code would have: when its input changes, or at its own interval. */
async function ownLine(): Promise<string> {
  if (typeof own.command !== "string") return "";
  const cache = `${file}.last`;
  const state = input.replace(/"total_duration_ms": ?\d+/, "");
  const last = existsSync(cache) ? JSON.parse(readFileSync(cache, "utf8")) : {};
  if (last.state === state && Date.now() < last.at + Number(own.refreshInterval ?? Infinity) * 1000) return last.output;
  const output = await new Promise<string>((resolve) =>
    exec(String(own.command), (_failure, stdout) => resolve(stdout.trimEnd()))
      .stdin?.on("error", () => {})
      .end(input),
  );
  writeFileSync(`${cache}${process.pid}`, JSON.stringify({ state, at: Date.now(), output }));
  renameSync(`${cache}${process.pid}`, cache);
  return output;
}

const lines = await Promise.all([ownLine(), ourLine().catch(() => `${route} · the gateway is not answering`)]);
console.log(lines.filter(Boolean).join("\n"));
