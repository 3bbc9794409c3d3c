export type Choice = {
  readonly model: string;
  readonly isRoute?: boolean;
  readonly advisor?: string;
  readonly prompt: string;
};

export const requestFor = ({ model, advisor, prompt }: Choice, parameters?: object) => ({
  model,
  messages: [{ role: "user", content: prompt }],
  ...(advisor && { tools: [{ type: "conferee:advisor", parameters: { model: advisor, ...parameters } }] }),
});

const indented = (text: string, by: string) => text.replaceAll("\n", `\n${by}`);

/** The request holds only strings, lists and objects, which Python and TypeScript write as JSON does. */
const fields = (choice: Choice) =>
  Object.entries(requestFor(choice)).map(([name, value]) => [name, JSON.stringify(value)] as const);

export const KEY_NOTE = "Once the gateway has client keys, put one in CONFEREE_API_KEY.";

// A declared advisor's advice comes with the reply. A route's is hidden from it, so its conversation is asked for that.

function curl(choice: Choice, base: string) {
  const key = '-H "authorization: Bearer $CONFEREE_API_KEY"';
  const send = (more = "") => `curl ${base}/chat/completions \\
  ${key} \\${more}
  -H "content-type: application/json" \\
  -d '${indented(JSON.stringify(requestFor(choice), null, 2), "  ").replaceAll("'", "'\\''")}'`;
  if (!choice.isRoute) return send();
  return `conversation=demo-$(date +%s)
${send('\n  -H "x-conferee-conversation: $conversation" \\')}

curl ${base}/conversations/$conversation ${key}`;
}

const UNTYPED = "    // @ts-expect-error The SDK's types don't know this tool.\n";

const TYPESCRIPT_ADVICE = {
  route: 'await client.get<Advised>("/conversations/" + response.headers.get("x-conferee-conversation"))',
  pair: "message as Advised",
};

/** A new project is CommonJS, which has no `await` outside a function. */
const typescript = (choice: Choice, base: string) => `// npm install openai && npx tsx demo.ts
// ${KEY_NOTE}
import OpenAI from "openai";

type Advised = { consultations?: { advice?: string }[] };

async function main() {
  const client = new OpenAI({ baseURL: "${base}", apiKey: process.env.CONFEREE_API_KEY ?? "none" });
  const { data${choice.isRoute ? ", response" : ""} } = await client.chat.completions.create({
${fields(choice)
  .map(([name, value]) => `${name === "tools" ? UNTYPED : ""}    ${name}: ${value},`)
  .join("\n")}
  }).withResponse();
  const message = data.choices[0]?.message;
  const { consultations = [] } = ${TYPESCRIPT_ADVICE[choice.isRoute ? "route" : "pair"]};
  for (const { advice } of consultations) console.log("Advice:", advice);
  console.log(message?.content);
}

main();`;

const PYTHON_ADVICE = {
  route: 'client.get("/conversations/" + response.headers["x-conferee-conversation"], cast_to=object)',
  pair: "message.to_dict()",
};

const python = (choice: Choice, base: string) => `# pip install openai
# ${KEY_NOTE}
import os
from openai import OpenAI

client = OpenAI(base_url="${base}", api_key=os.environ.get("CONFEREE_API_KEY", "none"))
response = client.chat.completions.with_raw_response.create(
${fields(choice)
  .map(([name, value]) => `    ${name}=${value},`)
  .join("\n")}
)
message = response.parse().choices[0].message
advised = ${PYTHON_ADVICE[choice.isRoute ? "route" : "pair"]}
for consultation in advised.get("consultations", []):
    print("Advice:", consultation.get("advice"))
print(message.content)`;

export const SNIPPETS = { curl, TypeScript: typescript, Python: python };
