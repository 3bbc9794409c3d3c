import assert from "node:assert/strict";
import { test } from "node:test";
import { AGENTS } from "./agents.mjs";
import { startRig } from "./rig.mjs";

const [QUERY, SOURCE] = ["tide tables", "https://sea.test/tides"];
const profile = { web_search: true };

test("Claude Code's web search is run by Gemini, and its sources reach the executor", async (t) => {
  const groundingMetadata = { webSearchQueries: [QUERY], groundingChunks: [{ web: { uri: SOURCE, title: "Tides" } }] };
  const found = {
    candidates: [{ content: { parts: [{ text: "High at six." }] }, groundingMetadata, finishReason: "STOP" }],
  };
  function small(seen) {
    if (seen.body.tools?.some((tool) => tool.googleSearch)) return { json: found };
    const steps = [
      [{ call: "ToolSearch", input: { query: "select:WebSearch" } }],
      [{ call: "WebSearch", input: { query: QUERY } }],
    ];
    return (seen.tools.length && steps[seen.results.length]) || "Done.";
  }
  const rig = await startRig(t, { dialect: "gemini", small, profile });
  const args = ["-p", "When is high tide?", "--allowedTools=WebSearch"];
  assert.match(await rig.launch("claude", args, { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }), /Done\./);
  assert.deepEqual(rig.upstream.requests.at(-2).body.tools, [{ googleSearch: {} }], "the search gets no advisor");
  const [, result] = rig.upstream.requests.findLast((seen) => seen.results.length).results;
  assert.ok(result.includes(SOURCE) && result.includes("High at six."), result);
});

test("Codex's web search is run by Anthropic, and its blocks go back there on the next turn", async (t) => {
  const searched = [
    { raw: { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: { query: QUERY } } },
    { raw: { type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content: [{ url: SOURCE, title: "Tides" }] } },
  ];
  const small = (seen) => (seen.has("And low tide?") ? "Low at noon." : [...searched, "High at six."]);
  const rig = await startRig(t, { dialect: "messages", small, profile });
  assert.match(await AGENTS.Codex.say(rig, "When is high tide?"), /High at six\./);
  assert.match(await AGENTS.Codex.say(rig, "And low tide?", true), /Low at noon\./);
  const last = rig.upstream.requests.at(-1);
  assert.ok(last.has("web_search_20250305") && last.has("web_search_tool_result"));
});
