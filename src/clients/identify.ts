// Who sent a request, by what known agents say outside its dialect.
import { crc32 } from "node:zlib";
import { digest } from "../core/ids.ts";
import type { Headers, ModelRequest } from "../core/request.ts";
import type { CodingAgent, SpeakerRole } from "./coding-agent.ts";
import { CODING_AGENTS } from "./index.ts";

/** `agent` is undefined for any client but a known coding agent. */
export type Speaker = SpeakerRole & { readonly agent?: CodingAgent; readonly isInteractive?: boolean };

export const ORDINARY_CLIENT: Speaker = { role: "main" };

export function speakerOf(request: ModelRequest, headers: Headers): Speaker {
  const agent = CODING_AGENTS.find((each) => each.sent(headers));
  if (!agent) return ORDINARY_CLIENT;
  return { agent, isInteractive: agent.isInteractive?.(headers), ...agent.roleOf(request, headers) };
}

/** Other applications send an agent's session header too, and it names their conversations as well. */
export function conversationOf(headers: Headers): string | undefined {
  const name = headers["x-conferee-conversation"] || CODING_AGENTS.map((each) => each.sessionOf(headers)).find(Boolean);
  return name ? conversationNamed(String(name)) : undefined;
}

/** The name under which a conversation is kept, which must fit in a response header. */
export const conversationNamed = (name: string): string => (/^[\x20-\x7e]{1,128}$/.test(name) ? name : digest(name));

/** An agent's side requests share its session, but open differently within this many bytes. */
const OPENING_BYTES = 512;

/** Names the series of requests that each extend the one before: a conversation's own, or a subagent's. It is a guess. */
export function threadOf(headers: Headers, body: Uint8Array | undefined): string | undefined {
  const conversation = conversationOf(headers);
  if (!conversation || !body) return undefined;
  const subagents = CODING_AGENTS.map(({ threadHeader }) => headers[threadHeader]);
  return `${conversation} ${crc32(subagents.join(), crc32(body.subarray(0, OPENING_BYTES)))}`;
}
