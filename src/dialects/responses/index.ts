import type { Dialect } from "../dialect.ts";
import { writeFault } from "../openai.ts";
import { readReply, readStream } from "./read-reply.ts";
import { readRequest } from "./read-request.ts";
import { writeReply, writeStream } from "./write-reply.ts";
import { writeRequest } from "./write-request.ts";

/** OpenAI's Responses API. */
export const responses: Dialect = {
  name: "responses",
  path: "/responses",
  readRequest,
  writeReply,
  writeStream,
  writeFault,
  writeRequest,
  readReply,
  readStream,
};
