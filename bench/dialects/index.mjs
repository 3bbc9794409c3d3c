import { chat } from "./chat.mjs";
import { messages } from "./messages.mjs";

/**
 * A dialect that clients speak has `writeRequest`, `readReply` and `readStream`; both readers give
 * `{ text, tool, complete }`. One that the mock speaks has `writeReply` and `writeStream` as well.
 */
export const dialects = { chat, messages };
