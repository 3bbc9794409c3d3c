import type { Dialect } from "../dialect.ts";
import { readReply, readStream } from "./read-reply.ts";
import { readRequest } from "./read-request.ts";
import { writeFault, writeReply, writeStream } from "./write-reply.ts";
import { writeRequest } from "./write-request.ts";

/** Anthropic's Messages API. */
export const messages: Dialect = {
  name: "messages",
  path: "/messages",
  readRequest,
  writeReply,
  writeStream,
  writeFault,
  writeRequest,
  readReply,
  readStream,
};
