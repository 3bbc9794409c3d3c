import type { DialectName } from "../core/wire.ts";
import { chat } from "./chat/index.ts";
import type { Dialect } from "./dialect.ts";
import { messages } from "./messages/index.ts";
import { responses } from "./responses/index.ts";

export const dialects: Readonly<Record<DialectName, Dialect>> = { messages, chat, responses };
