import { request } from "node:http";
import { json as readJson } from "node:stream/consumers";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { advisor, bodyFor, DIALECTS, nativeAdvisor, PATHS } from "../support/scripts.js";

const advising = (...all) => ({ tools: all.map((parameters) => advisor(parameters)) });
const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));

/** A body or the fields that spoil one, the status, what the message names, and any headers. */
const EVERYWHERE = [
  ['{"model":', 400, "JSON"],
  ["[]", 400, "object"],
  [{ model: 7 }, 400, "model"],
  [{ model: "nowhere/x" }, 404, "chat"],
  [{ stream: "yes" }, 400, "stream"],
  [{ tools: {} }, 400, "tools"],
  [{ metadata: nested(257) }, 400, "256"],
  [{ padding: "x".repeat(200_000) }, 413, "body_mb"],
  [advising({}, {}), 400, "without a name"],
  [advising({ name: "a" }, { name: " a " }), 400, "clashes"],
  [advising({ name: "a-b" }, { name: "A b" }), 400, "clashes"],
  [advising({ name: "a/b" }), 400, "tools.0.parameters.name"],
  [advising({ model: "" }), 400, "model"],
  [advising({ max_uses: 0 }), 400, "max_uses"],
  [advising({ max_tokens: 1.5 }), 400, "max_tokens"],
  [advising({ temperature: 3 }), 400, "temperature"],
  [advising({ reasoning: { effort: "lots" } }), 400, "reasoning.effort"],
  [advising({ forward_transcript: "yes" }), 400, "forward_transcript"],
  [advising({ caching: true }), 400, "caching"],
  [advising({ mcp_servers: ["db"] }), 400, "mcp_servers"],
  [advising("big"), 400, "parameters"],
  [{}, 403, "host", { host: "example.test" }],
  [{}, 403, "origin", { origin: "https://example.test" }],
  [{}, 403, "x-forwarded-for", { "x-forwarded-for": "192.0.2.1" }],
];
const ONLY = {
  messages: [
    [{ tools: [nativeAdvisor()] }, 400, "model"],
    [{ tools: [nativeAdvisor("chat/big", { name: "helper" })] }, 400, "name"],
    [{ tools: [nativeAdvisor("chat/big", { max_tokens: 1023 })] }, 400, "max_tokens"],
    [{ tools: [nativeAdvisor("messages/claude-opus-5", { max_tokens: 999_999 })] }, 400, "max_tokens"],
  ],
  chat: [
    [{ ...advising({}), n: 2 }, 400, "n:"],
    [{ tool_choice: "conferee:advisor" }, 400, "tool_choice"],
  ],
  responses: [[{ tools: [nativeAdvisor("chat/big")] }, 400, "/v1/messages"]],
};

/** `fetch` doesn't let a caller set `Host`. */
const post = (url, headers, body) =>
  new Promise((resolve, reject) => request(url, { method: "POST", headers }, resolve).on("error", reject).end(body));

test.each(DIALECTS)("bad input on %s gets a 4xx in that dialect, and nothing is sent upstream", async (api) => {
  const { url, upstream } = await startGateway({ config: { limits: { body_mb: 0.1 } } });
  for (const [spoiler, status, names, headers] of [...EVERYWHERE, ...ONLY[api]]) {
    const body =
      typeof spoiler === "string" ? spoiler : JSON.stringify(bodyFor(api, { model: "chat/small", ...spoiler }));
    const response = await post(url + PATHS[api], headers, body);
    const { type, error } = await readJson(response);
    expect
      .soft([response.statusCode, type, error?.message, response.headers["x-request-id"]])
      .toEqual([status, api === "messages" ? "error" : undefined, expect.stringContaining(names), expect.any(String)]);
  }
  expect(upstream.requests).toEqual([]);
});
