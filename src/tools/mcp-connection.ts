import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { DEFAULT_INHERITED_ENV_VARS, StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type CallToolResult, ErrorCode, McpError, type Tool } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { messageOf } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";
import type { RunContext, ToolOutput } from "../core/server-tool.ts";
import type { McpServerConfig } from "./mcp-config.ts";

const CONNECT_MS = 30_000;
const PING_MS = 2000;
const MAX_PAGES = 50;
/** The caller's own deadline ends a call, so the SDK's must not come first. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

export type Connection = {
  readonly tools: readonly Tool[];
  /** Closes the connection if the server has gone. One that is only slow, or knows no pings, is still there. */
  closeIfGone(): Promise<void>;
  call(name: string, input: JsonObject, signal: AbortSignal, run?: RunContext): Promise<ToolOutput>;
  close(): Promise<void>;
};

function transportFor({ command, args, env, cwd, url, headers }: McpServerConfig) {
  if (!command) return new StreamableHTTPClientTransport(new URL(String(url)), { requestInit: { headers } });
  // The SDK passes on a few of our variables unless they are overridden. Only PATH stays, to find the command.
  const withheld = DEFAULT_INHERITED_ENV_VARS.filter((name) => !/^(PATH|SYSTEMROOT)$/.test(name)).map((name) => [
    name,
    undefined,
  ]);
  return new StdioClientTransport({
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
  const client = new Client({ name: "conferee", version: "1" });
  const tools: Tool[] = [];
  try {
    await client.connect(transportFor(config), { timeout: CONNECT_MS });
    let cursor: string | undefined;
    for (let page = 0; page === 0 || (cursor && page < MAX_PAGES); page += 1) {
      const listed = await client.listTools({ cursor }, { timeout: CONNECT_MS });
      tools.push(...listed.tools);
      cursor = listed.nextCursor;
    }
  } catch (error) {
    await client.close();
    throw error;
  }
  client.onclose = onClose;
  return {
    tools,
    close: () => client.close(),
    async closeIfGone() {
      const isGone = await client.ping({ timeout: PING_MS }).then(() => false, isConnectionLost);
      if (isGone) await client.close();
    },
    async call(name, input, signal, run) {
      const _meta = run && { "conferee/run_id": run.runId, "conferee/metadata": run.metadata };
      try {
        return outputOf(
          (await client.callTool({ name, arguments: input, _meta }, undefined, {
            signal,
            timeout: NO_TIMEOUT_MS,
          })) as CallToolResult,
        );
      } catch (error) {
        // An HTTP server that has restarted has forgotten our session, and only a new connection gets one.
        if (config.url && !signal.aborted && (error as Error).name !== "McpError") await client.close();
        const text = `The call failed, and may or may not have had its effect: ${messageOf(error)}`;
        return { text, isError: true, cutOff: isConnectionLost(error) || undefined };
      }
    },
  };
}

function outputOf({ content, structuredContent, isError }: CallToolResult): ToolOutput {
  const texts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return part.uri;
    return part.type === "resource" && "text" in part.resource ? part.resource.text : `[${part.type} left out]`;
  });
  return { text: texts.join("\n") || (structuredContent ? JSON.stringify(structuredContent) : ""), isError };
}

/** Checks input against a tool's schema. A schema that can't be compiled leaves the checking to its server. */
export function checkerFor(schema: JsonObject): (input: JsonObject) => string | undefined {
  let validate: ((input: unknown) => { errorMessage?: string }) | undefined;
  return (input) => {
    try {
      validate ??= new AjvJsonSchemaValidator().getValidator(schema);
    } catch {
      validate = () => ({});
    }
    return validate(input).errorMessage;
  };
}
