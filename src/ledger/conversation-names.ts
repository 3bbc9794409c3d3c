import { conversationNamed } from "../clients/identify.ts";

/**
 * What a conversation that a person names may be stored as. A name that is long or not ASCII is stored as its digest,
 * and a header's bytes are read as Latin-1 even where the client sent UTF-8.
 */
export const storedNamesOf = (name: string): string[] => [
  ...new Set([name, Buffer.from(name).toString("latin1")].map(conversationNamed)),
];
