import { join } from "node:path";

const QUIET_CODEX = ["analytics.enabled", "check_for_update_on_startup", "features.plugins", "features.apps"];
const QUIET_OPENCODE = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"];

/** What turns each agent's telemetry and updates off. */
export const QUIET = {
  claude: { args: [], env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" } },
  codex: { args: QUIET_CODEX.flatMap((setting) => ["-c", `${setting}=false`]), env: {} },
  opencode: { args: [], env: Object.fromEntries(QUIET_OPENCODE.map((what) => [`OPENCODE_DISABLE_${what}`, "1"])) },
};

const claude = (args, variables) => ({
  say: (rig, prompt, resume) =>
    rig.launch("claude", ["-p", prompt, "--permission-mode=acceptEdits", ...args, ...(resume ? ["--continue"] : [])], {
      ...QUIET.claude.env,
      ...variables,
    }),
  read: (folder, file) => ({ call: "Read", input: { file_path: join(folder, file) } }),
  write: (folder, file, content) => ({ call: "Write", input: { file_path: join(folder, file), content } }),
});

/** How to run each agent with its telemetry off, and how a model calls that agent's tools. */
export const AGENTS = {
  "Claude Code": claude([]),
  "Claude Code with --advisor": claude(["--model=up/small", "--advisor=up/big"], {
    CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL: "1",
  }),
  Codex: {
    say: (rig, prompt, resume) =>
      rig.launch("codex", [
        ...QUIET.codex.args,
        ...["exec", "--skip-git-repo-check", "--sandbox=workspace-write"],
        ...(resume ? ["resume", "--last"] : []),
        prompt,
      ]),
    read: (_folder, file) => ({ call: "exec_command", input: { cmd: `cat ${file}` } }),
    write: (_folder, file, content) => ({ call: "exec_command", input: { cmd: `printf %s ${content} > ${file}` } }),
  },
  opencode: {
    say: (rig, prompt, resume) =>
      rig.launch("opencode", ["run", ...(resume ? ["--continue"] : []), prompt], QUIET.opencode.env),
    read: (folder, file) => ({ call: "read", input: { filePath: join(folder, file) } }),
    write: (folder, file, content) => ({ call: "write", input: { filePath: join(folder, file), content } }),
  },
};

/** On a route named after one of OpenAI's models, Codex edits through a custom tool with a grammar. */
export const PATCHING_CODEX = {
  ...AGENTS.Codex,
  write: (_folder, file, content) => ({
    call: "apply_patch",
    input: { input: `*** Begin Patch\n*** Add File: ${file}\n+${content}\n*** End Patch\n` },
  }),
};
