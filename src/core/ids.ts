import { hash, randomUUID } from "node:crypto";

const randomHex = (length: number): string => {
  const uuid = randomUUID();
  return (uuid.slice(24) + uuid.slice(0, 8)).slice(0, length);
};

/** Unguessable, and sorts by the time at which it was made. */
export const newId = (prefix: string): string =>
  `${prefix}_${Date.now().toString(36).padStart(9, "0")}${randomHex(20)}`;

/** A tool-call id that every client keeps and every provider takes, and that we can recognise as ours. */
export const mintCallId = (): string => `call_cf${randomHex(20)}`;

export const isMinted = (id: string): boolean => id.length === 27 && id.startsWith("call_cf");

export const digest = (text: string, length = 32): string => hash("sha256", text).slice(0, length);
