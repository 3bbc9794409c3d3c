import { Fault } from "../core/fault.ts";
import type { ServerTool, ToolSource } from "../core/server-tool.ts";
import { bounded } from "./bounded.ts";
import { type McpServerConfig, maskedMessage } from "./mcp-config.ts";
import type { Connection } from "./mcp-connection.ts";

type Session = { readonly connection: Connection; readonly tools: readonly ServerTool[] };

/** The operator's MCP servers. Each is started when first needed, and again after it has gone away. */
export class McpServers implements ToolSource {
  readonly #configs: Readonly<Record<string, McpServerConfig>>;
  readonly #sessions = new Map<string, Promise<Session>>();

  constructor(configs: Readonly<Record<string, McpServerConfig>>) {
    this.#configs = configs;
  }

  /** Tools are named `<server>__<tool>`. */
  async toolsOf(servers: readonly string[]): Promise<ServerTool[]> {
    const sessions = await Promise.all([...new Set(servers)].map((server) => this.#session(server)));
    return sessions.flatMap(({ tools }) => tools);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#sessions.values()].map(async (session) => (await session).connection.close()));
  }

  #session(server: string): Promise<Session> {
    const session = this.#sessions.get(server) ?? this.#open(server);
    this.#sessions.set(server, session);
    return session;
  }

  /** Connects again if the server has gone away since it was last used. */
  async #ready(server: string): Promise<void> {
    await (await this.#session(server)).connection.closeIfGone();
    await this.#session(server);
  }

  async #open(server: string): Promise<Session> {
    const config = this.#configs[server] as McpServerConfig;
    const forget = () => this.#sessions.delete(server);
    const { connect } = await import("./mcp-connection.ts");
    const { checkerFor } = await import("./input-checker.ts");
    const connection = await connect(config, forget).catch((error) => {
      forget();
      const hint = config.command ? "Run its command by hand to see why." : "Check its url and headers.";
      throw new Fault(
        "upstream_unreachable",
        `The MCP server ${server} could not be used (${maskedMessage(error, config).slice(0, 300)}). ${hint}`,
      );
    });
    const tools = connection.tools.map(
      ({ name, description, inputSchema, annotations }): ServerTool => ({
        name: `${server}__${name}`,
        description,
        schema: inputSchema,
        readOnly: annotations?.readOnlyHint === true,
        idempotent: annotations?.idempotentHint === true,
        check: checkerFor(inputSchema),
        ready: () => this.#ready(server),
        call: (input, signal, run) =>
          bounded(
            async (limited) => (await this.#session(server)).connection.call(name, input, limited, run),
            config.timeout_s,
            signal,
          ),
      }),
    );
    return { connection, tools };
  }
}
