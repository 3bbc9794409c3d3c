import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import { DIALECTS, startRig } from "./rig.mjs";
import { finishesTask } from "./task.mjs";

const APIS = {
  Messages: ({ vercel, model }) => createAnthropic(vercel)(model),
  Chat: ({ vercel, model }) => createOpenAI(vercel).chat(model),
  Responses: ({ vercel, model }) => createOpenAI(vercel).responses(model),
};

const tools = {
  read: tool({ inputSchema: z.object({ path: z.string() }), execute: ({ path }) => readFileSync(path, "utf8") }),
  write: tool({
    inputSchema: z.object({ path: z.string(), content: z.string() }),
    execute: ({ path, content }) => writeFileSync(path, content) ?? "Written.",
  }),
};

function agentOn(connect, generate) {
  const messages = [];
  return {
    async say(rig, content) {
      const settings = await import(`data:text/javascript,${encodeURIComponent(await rig.setup("sdk"))}`);
      messages.push({ role: "user", content });
      const limits = { stopWhen: stepCountIs(5), maxRetries: 0, maxOutputTokens: 4000 };
      const result = await generate({ model: connect(settings), messages, tools, ...limits });
      messages.push(...(await result.response).messages);
      return result.text;
    },
    read: (folder, file) => ({ call: "read", input: { path: join(folder, file) } }),
    write: (folder, file, content) => ({ call: "write", input: { path: join(folder, file), content } }),
  };
}

for (const [api, connect] of Object.entries(APIS)) {
  describe(`Vercel AI SDK on ${api}`, () => {
    for (const dialect of DIALECTS)
      test(`finishes a task and goes on with its advice, streaming or not, on a ${dialect} upstream`, async (t) => {
        const rig = await startRig(t, { dialect });
        for (const generate of [generateText, streamText]) await finishesTask(rig, agentOn(connect, generate));
      });
  });
}
