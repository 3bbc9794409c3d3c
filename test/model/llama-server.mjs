import { availableParallelism } from "node:os";
import { startServer } from "./server.mjs";

// llama.cpp's threads spin while they wait for each other, so leave cores for the gateway and the tests.
const THREADS = Math.ceil(availableParallelism() / 2);

/**
 * Starts CONFEREE_TEST_LLAMA_SERVER on a GGUF file, by default CONFEREE_TEST_MODEL; `test/model/run` sets both.
 * Sampling is greedy unless a request says otherwise. The server answers to any model name.
 */
export async function startLlamaServer({
  model = process.env.CONFEREE_TEST_MODEL,
  contextSize = 4096,
  args = [],
} = {}) {
  const command = process.env.CONFEREE_TEST_LLAMA_SERVER;
  if (!command || !model) throw new Error("No llama-server or model is set. Run `npm run test:model`.");
  const server = await startServer({
    command,
    args: ({ port }) => [
      ...["--host", "127.0.0.1", "--port", port, "--model", model, "--ctx-size", contextSize],
      ...["--jinja", "--threads", THREADS, "--parallel", 1, "--temp", 0, ...args],
    ],
    health: "/health",
  });
  return { ...server, baseUrl: `${server.url}/v1` };
}
