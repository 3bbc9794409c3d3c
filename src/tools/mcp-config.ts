import * as z from "zod";
import { messageOf } from "../core/fault.ts";
import { maskCredentials, secretsInUrl } from "../redact/known-secrets.ts";
import { redact } from "../redact/redact.ts";
import { timeoutSchema } from "./bounded.ts";

/** YAML reads `8080` and `true` as other types, though a program gets them as text. */
const word = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);

export const mcpServerSchema = z
  .strictObject({
    command: z.string().min(1).optional(),
    args: z.array(word).default([]),
    env: z.record(z.string(), word).default({}),
    cwd: z.string().optional(),
    url: z.url({ protocol: /^https?$/, error: "expected an http or https URL" }).optional(),
    headers: z
      .record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[\x20-\x7e]*$/, "expected printable ASCII"))
      .optional(),
    timeout_s: timeoutSchema,
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "give either a command or a url");

export type McpServerConfig = z.output<typeof mcpServerSchema>;

/** An error's message, fit for a client to read. An HTTP error can quote the server's address and headers. */
export function maskedMessage(error: unknown, { url, headers = {} }: McpServerConfig): string {
  return redact(maskCredentials(messageOf(error), [...Object.values(headers), ...(url ? secretsInUrl(url) : [])]));
}
