// Takes Chat requests: streamed ones go to the library's `fetch`, others to `generate`.
// Usage: node library-server.mjs CONFIG PORT
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createConferee } from "../../dist/library/index.js";

const conferee = createConferee(JSON.parse(readFileSync(process.argv[2], "utf8")));

async function viaFetch({ url, method, headers }, body, response) {
  const reply = await conferee.fetch(`http://localhost${url}`, { method, headers, body });
  response.writeHead(reply.status);
  for await (const chunk of reply.body) response.write(chunk);
  response.end();
}

async function viaGenerate(body, response) {
  const { model, messages, tools, max_tokens: maxTokens } = JSON.parse(body);
  const { message, stop } = await conferee.generate({
    model,
    messages,
    maxTokens,
    tools: tools.map((tool) => tool.function),
  });
  response.end(JSON.stringify({ choices: [{ message, finish_reason: stop === "end" ? "stop" : stop }] }));
}

async function serve(request, response) {
  if (request.url === "/healthz") return response.end();
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  await once(request, "end");
  const body = Buffer.concat(chunks);
  const streamed = body.subarray(0, 100).includes('"stream":true');
  return streamed ? viaFetch(request, body, response) : viaGenerate(body, response);
}

createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  serve(request, response).catch(({ message }) => {
    response.statusCode = 500;
    response.end(message);
  });
}).listen(Number(process.argv[3]), "127.0.0.1");

// An orderly exit writes the CPU profile.
process.on("SIGTERM", () => process.exit(0));
