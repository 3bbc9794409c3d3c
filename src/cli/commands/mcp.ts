import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { TurnRecord } from "../../ledger/records.ts";
import { serveAdvisor } from "../../mcp/advisor-server.ts";
import { chooseRoute } from "../choose-route.ts";
import { withEngine } from "../command.ts";
import type { ConfigOption } from "../config-option.ts";
import { version } from "../manifest.ts";
import { printable } from "../output/terminal.ts";

/** Serves until the client closes our input or stops us. Standard output belongs to the protocol. */
export const mcp = (options: ConfigOption & { readonly route?: string }) =>
  withEngine(options, async (engine) => {
    const route = chooseRoute(engine.routes, options.route);
    engine.observe(logFailures);
    const over = new Promise((resolve) => {
      process.once("SIGINT", resolve).once("SIGTERM", resolve);
      process.stdin.once("end", resolve);
      process.stdout.on("error", resolve);
    });
    const server = await serveAdvisor(engine, route, new StdioServerTransport(), version);
    console.error(`conferee: offering the advisor of ${route.name} over MCP on standard input and output`);
    void engine.prune();
    await over;
    await server.close();
  });

/** The agent is told only that there is no advice. The cause goes where MCP clients keep a server's log. */
function logFailures({ consultations }: TurnRecord): void {
  for (const { model, cause } of consultations) if (cause) console.error(printable(`conferee: ${model}: ${cause}`));
}
