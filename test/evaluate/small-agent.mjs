// Stands in for Claude Code where that is not installed. It runs each reply that begins with `$` in a shell.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: key } = process.env;
const model = process.argv[2].replace("--model=", "");
const messages = [{ role: "user", content: readFileSync(0, "utf8") }];

for (;;) {
  const body = JSON.stringify({ model, messages, max_tokens: 100 });
  const response = await fetch(`${url}/v1/messages`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}` },
    body,
  });
  if (!response.ok) process.exit(1);
  const [{ text }] = (await response.json()).content;
  if (!text.startsWith("$")) {
    console.log(JSON.stringify({ result: text }));
    break;
  }
  const { stdout } = spawnSync(text.slice(1), { shell: true, encoding: "utf8" });
  messages.push({ role: "assistant", content: text }, { role: "user", content: `Output: ${stdout}` });
}
