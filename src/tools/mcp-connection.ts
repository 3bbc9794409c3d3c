import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { DEFAULT_INHERITED_ENV_VARS } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type CallToolResult, ErrorCode, McpError, type Tool } from "@modelcontextprotocol/sdk/types.js";
import type { jsonSchemaValidator } from "@modelcontextprotocol/sdk/validation";
import type { JsonObject } from "../core/json.ts";
import type { RunContext, ToolOutput } from "../core/server-tool.ts";
import { type McpServerConfig, maskedMessage } from "./mcp-config.ts";
import { ExactStdioTransport, exactFetch, marked, unmarked } from "./mcp-long-integers.ts";
import { toolOutputOf } from "./mcp-output.ts";

const CONNECT_MS = 30_000;
const PING_MS = 2000;
const MAX_PAGES = 50;
/** The caller's own deadline ends a call, so the SDK's must not come first. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** A result goes to a model as it is. Failing one for its shape would hide an effect that the call has had. */
const ANY_RESULT: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

export type Connection = {
  readonly tools: readonly Tool[];
  /** Closes the connection if the server has gone. One that is only slow, or knows no pings, is still there. */
  closeIfGone(): Promise<void>;
  call(name: string, input: JsonObject, signal: AbortSignal, run?: RunContext): Promise<ToolOutput>;
  close(): Promise<void>;
};

function transportFor({ command, args, env, cwd, url, headers }: McpServerConfig) {
  if (!command)
    return new StreamableHTTPClientTransport(new URL(String(url)), { requestInit: { headers }, fetch: exactFetch });
  // The SDK passes on a few of our variables unless they are overridden. Only PATH stays, to find the command.
  const withheld = DEFAULT_INHERITED_ENV_VARS.filter((name) => !/^(PATH|SYSTEMROOT)$/.test(name)).map((name) => [
    name,
    undefined,
  ]);
  return new ExactStdioTransport({
    command,
    args,
    cwd,
    env: { ...Object.fromEntries(withheld), ...env },
    stderr: "ignore",
  });
}

const isConnectionLost = (error: unknown) => !(error instanceof McpError) || error.code === ErrorCode.ConnectionClosed;

/** `onClose` is called when the server goes away. */
export async function connect(config: McpServerConfig, onClose: () => void): Promise<Connection> {
  const client = new Client({ name: "conferee", version: "1" }, { jsonSchemaValidator: ANY_RESULT });
  const tools: Tool[] = [];
  try {
    await client.connect(transportFor(config), { timeout: CONNECT_MS });
    let cursor: string | undefined;
    for (let page = 0; page === 0 || (cursor && page < MAX_PAGES); page += 1) {
      const listed = await client.listTools({ cursor }, { timeout: CONNECT_MS });
      tools.push(...unmarked(listed.tools));
      cursor = listed.nextCursor;
    }
  } catch (error) {
    await client.close();
    throw error;
  }
  let checking: Promise<void> | undefined;
  function closeIfGone(): Promise<void> {
    checking ??= client
      .ping({ timeout: PING_MS })
      .then(() => false, isConnectionLost)
      .then((isGone) => {
        checking = undefined;
        return isGone ? client.close() : undefined;
      });
    return checking;
  }
  client.onclose = onClose;
  // When an HTTP server dies in the middle of a call, the SDK reports an error and leaves the call waiting.
  client.onerror = () => closeIfGone().catch(() => {});
  return {
    tools,
    close: () => client.close(),
    closeIfGone,
    async call(name, input, signal, run) {
      const _meta = run && { "conferee/run_id": run.runId, "conferee/metadata": run.metadata };
      try {
        const options = { signal, timeout: NO_TIMEOUT_MS };
        const result = await client.callTool(marked({ name, arguments: input, _meta }), undefined, options);
        return toolOutputOf(unmarked(result as CallToolResult));
      } catch (error) {
        // An HTTP server that has restarted has forgotten our session, and only a new connection gets one.
        if (config.url && !signal.aborted && (error as Error).name !== "McpError") await client.close();
        const why = error instanceof McpError ? error.message : maskedMessage(error, config);
        const text = `The call failed, and may or may not have had its effect: ${why}`;
        return { text, isError: true, cutOff: isConnectionLost(error) || undefined };
      }
    },
  };
}
