import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { models } from "../mock/models.mjs";

const VERSION = "0.3.0";
const folder = join(import.meta.dirname, `../../.cache/switchyard-${VERSION}`);
const FORMATS = { messages: "anthropic_messages", chat: "openai_chat" };

/** Its server is native code, which binds to loopback. Python only starts it, and then sleeps. */
const HOST = `import signal, sys
from switchyard_rust.server import Server
server = Server(sys.argv[1], int(sys.argv[2]))
signal.pause()`;

/** NVIDIA's gateway, in Rust. It has no `--help` to time. */
export const switchyard = {
  name: "switchyard",
  title: `Switchyard ${VERSION}`,
  translates: true,
  readyPath: "/health",
  program: join(folder, "bin/python"),

  prepare() {
    if (existsSync(join(folder, "installed"))) return;
    console.error("Installing Switchyard from PyPI into .cache (first use only)");
    const quietly = { stdio: ["ignore", "ignore", "inherit"], timeout: 300_000 };
    execFileSync("python3", ["-m", "venv", folder], quietly);
    execFileSync(join(folder, "bin/pip"), ["install", "--quiet", `nemo-switchyard==${VERSION}`], quietly);
    writeFileSync(join(folder, "installed"), "");
  },

  args: (settings) => ["-c", HOST, writeConfig(settings), String(settings.port)],
};

/** Each of the mock's models is passed through, and each of the workload's routes is an advisor route. */
function writeConfig({ home, upstream, workload }) {
  const table = (name, fields) =>
    [`[${name}]`, ...Object.entries(fields).map(([field, value]) => `${field} = ${JSON.stringify(value)}`)].join("\n");
  const tables = [
    "schema_version = 1",
    table("llm_clients.mock", { format: FORMATS[workload.upstream], base_url: `${upstream.origin}/v1` }),
    ...Object.keys(models).flatMap((id) => [
      table(`targets.${id}`, { id, llm_client: "mock" }),
      table(`routes.${id}`, { id, type: "passthrough", target: id }),
    ]),
    ...Object.entries(workload.config?.routes ?? {}).map(([id, { executor, advisors }]) =>
      table(`routes.${id}`, { id, type: "advisor", executor_target: executor, advisor_target: advisors[0].model }),
    ),
  ];
  const file = join(home, "switchyard.toml");
  writeFileSync(file, tables.join("\n\n"));
  return file;
}
