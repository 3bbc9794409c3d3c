import { chat } from "./chat.mjs";
import { messages } from "./messages.mjs";
import { responses } from "./responses.mjs";

/**
 * Clients use `writeRequest`, `readReply` and `readStream`; both readers give
 * `{ text, tool, callId, arguments, complete }`. The mock uses `writeReply` and `writeStream`, which gives each event's
 * wire text. Its replies are `{ text, deltas }`, or `{ tool, deltas }` where the deltas spell the call's arguments.
 */
export const dialects = { chat, messages, responses };
