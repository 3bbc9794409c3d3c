import { createAgent, createConferee, tool } from "conferee";
import { startScriptedProvider } from "conferee/testing";
import * as z from "zod";

const provider = await startScriptedProvider({ small: (seen) => seen.model });
const conferee = createConferee({ providers: { own: provider.config("chat") } });
export const text: string = (await conferee.generate({ model: "own/small", prompt: "Hello" })).text;

// @ts-expect-error A route needs an executor.
createConferee({ routes: { coder: {} } });

const input = z.object({ table: z.string() });
createAgent({
  model: "own/small",
  tools: { drop: tool({ description: "Drops.", input, run: ({ table }) => table.length }) },
});
// @ts-expect-error The input has no such field.
tool({ description: "Drops.", input, run: ({ tabel }) => tabel });
