import * as z from "zod";

export const webhookSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: "expected an http or https URL" }),
  secret: z.string().min(16),
});
export type WebhookConfig = z.infer<typeof webhookSchema>;
