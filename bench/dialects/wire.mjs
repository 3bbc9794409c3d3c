import { randomUUID } from "node:crypto";

export const newId = (prefix) => `${prefix}_${randomUUID().slice(-12)}`;

/** A server-sent event that is named for its type. */
export const event = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
