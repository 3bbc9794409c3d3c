export type Choice = { readonly model: string; readonly advisor?: string; readonly prompt: string };

export const requestFor = ({ model, advisor, prompt }: Choice, parameters?: object) => ({
  model,
  messages: [{ role: "user", content: prompt }],
  ...(advisor && { tools: [{ type: "conferee:advisor", parameters: { model: advisor, ...parameters } }] }),
});

const indented = (text: string, by: string) => text.replaceAll("\n", `\n${by}`);

/** The request holds only strings, lists and objects, which Python and TypeScript write as JSON does. */
const fields = (choice: Choice) =>
  Object.entries(requestFor(choice)).map(([name, value]) => [name, JSON.stringify(value)] as const);

const curl = (choice: Choice, base: string) => `curl ${base}/chat/completions \\
  -H "authorization: Bearer $CONFEREE_API_KEY" \\
  -H "content-type: application/json" \\
  -d '${indented(JSON.stringify(requestFor(choice), null, 2), "  ").replaceAll("'", "'\\''")}'`;

const UNTYPED = "  // @ts-expect-error The SDK's types don't know this tool.\n";

const typescript = (choice: Choice, base: string) => `import OpenAI from "openai";

const client = new OpenAI({ baseURL: "${base}", apiKey: process.env.CONFEREE_API_KEY ?? "none" });
const completion = await client.chat.completions.create({
${fields(choice)
  .map(([name, value]) => `${name === "tools" ? UNTYPED : ""}  ${name}: ${value},`)
  .join("\n")}
});
console.log(completion.choices[0]?.message.content);`;

const python = (choice: Choice, base: string) => `import os
from openai import OpenAI

client = OpenAI(base_url="${base}", api_key=os.environ.get("CONFEREE_API_KEY", "none"))
completion = client.chat.completions.create(
${fields(choice)
  .map(([name, value]) => `    ${name}=${value},`)
  .join("\n")}
)
print(completion.choices[0].message.content)`;

export const SNIPPETS = { curl, TypeScript: typescript, Python: python };
