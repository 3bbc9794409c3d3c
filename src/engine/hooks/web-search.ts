// Web search for an executor whose provider has none, through a model of the route that has.
import { Fault } from "../../core/fault.ts";
import { type FunctionTool, isFunction, isWebSearch, type ModelRequest, type Tool } from "../../core/request.ts";
import { type Call, replyText, resultOf, said } from "../../core/transcript.ts";
import { argumentsObject } from "../../dialects/content.ts";
import type { LoopHook } from "../../loop/hooks.ts";
import { canSearch } from "../../providers/prepare/web-search.ts";
import type { Target } from "../../providers/provider.ts";
import type { PreparedTurn } from "../turn/prepare-turn.ts";
import { askHelper, HELPER_OUTPUT, overBudget, reserveHelp } from "./ask-helper.ts";

/** The most searches in one turn. */
const MOST_SEARCHES = 5;
const LONGEST_QUERY = 2000;

const INSTRUCTIONS =
  "Search the web for what the user names. Report briefly what you find, and give the full URL of each source beside what it says.";

export function webSearchHook(turn: PreparedTurn): LoopHook | undefined {
  const { sent, route, executors, speaker } = turn;
  const tool = sent.tools.find(isWebSearch);
  if (!tool || canSearch(sent, executors[0])) return undefined;
  const searchOnly = { ...sent, tools: [tool] };
  const searcher = route?.helpers.find((target) => canSearch(searchOnly, target));
  // Claude Code searches in a request of its own, and takes whatever comes back for the results.
  if (speaker.agent && sent.tools.length === 1) return searchInstead(turn, searcher);
  return searcher && offerSearch(turn, searcher, tool);
}

/** Gives the whole request to the model that can search. */
function searchInstead(turn: PreparedTurn, searcher: Target | undefined): LoopHook {
  const { sent, request, executors } = turn;
  const unavailable = (why: string) => new Fault("invalid_request", `Web search is unavailable: ${why}.`);
  return {
    async chooseModel() {
      if (!searcher) throw unavailable(`${executors[0].id} has none, and no other model of ${sent.model} has`);
      const reservation = await reserveHelp(turn, searcher, request);
      if (!reservation) throw unavailable(overBudget(searcher));
      return { standIns: { targets: [searcher], purpose: { assist: "web_search" }, reservation, onlyAssist: true } };
    },
    // It gets no advisor, and no guidance about one.
    amendRequest: async (round) => ({ ...round, tools: sent.tools, messages: sent.messages }),
  };
}

/** Offers the executor a function in the search tool's place, and answers its calls. */
function offerSearch(turn: PreparedTurn, searcher: Target, hosted: Tool): LoopHook {
  const taken = new Set(turn.request.tools.filter(isFunction).map(({ name }) => name));
  let name = "web_search";
  while (taken.has(name)) name = `conferee_${name}`;
  const standIn: FunctionTool = {
    kind: "function",
    name,
    description: "Search the web. Returns a summary of what was found, with the sources' URLs.",
    schema: {
      type: "object",
      properties: { query: { type: "string" } },
      required: ["query"],
      additionalProperties: false,
    },
  };
  let searches = 0;

  async function search({ id, arguments: input }: Call) {
    const { query } = argumentsObject(input);
    if (typeof query !== "string" || !query.trim() || query.length > LONGEST_QUERY)
      return resultOf(id, `The arguments must have a "query" of at most ${LONGEST_QUERY} characters.`, true);
    if (++searches > MOST_SEARCHES) return resultOf(id, "No more searches for now. Use what you have found.", true);
    const reply = await askHelper(turn, searcher, requestFor(query), "web_search");
    const found = replyText(reply?.parts ?? []).trim();
    return resultOf(id, found || "The search could not be made. Tell the user if you needed it.", !found || undefined);
  }

  // The hosted tool is in the client's dialect, so the request must say that it is too.
  const requestFor = (query: string): ModelRequest => ({
    model: searcher.id,
    messages: [said("system", INSTRUCTIONS), said("user", query)],
    tools: [hosted],
    stream: false,
    maxTokens: HELPER_OUTPUT,
    wire: turn.sent.wire && { dialect: turn.sent.wire.dialect, json: { store: turn.sent.wire.json.store } },
  });

  return {
    async amendRequest(round) {
      // A choice that names the hosted tool would force a search in every round.
      const isForced = round.toolChoice?.mode === "tool" && !taken.has(round.toolChoice.name);
      const tools = round.tools.map((each) => (each === hosted ? standIn : each));
      return { ...round, tools, toolChoice: isForced ? undefined : round.toolChoice };
    },
    tools: { owns: (tool) => tool.name === name && !tool.namespace, run: (calls) => Promise.all(calls.map(search)) },
  };
}
