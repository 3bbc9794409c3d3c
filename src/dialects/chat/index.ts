import type { Dialect } from "../dialect.ts";
import { writeFault } from "../openai.ts";
import { readReply, readStream } from "./read-reply.ts";
import { readRequest } from "./read-request.ts";
import { writeReply, writeStream } from "./write-reply.ts";
import { writeRequest } from "./write-request.ts";

/** OpenAI's Chat Completions API, and the many servers that imitate it. */
export const chat: Dialect = {
  name: "chat",
  path: "/chat/completions",
  readRequest,
  writeReply,
  writeStream,
  writeFault,
  writeRequest,
  readReply,
  readStream,
};
