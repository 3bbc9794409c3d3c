import type { Headless } from "../launch/headless.ts";

export const headless: Headless = {
  // It refuses --dangerously-skip-permissions as root, which is who runs it in most containers.
  args: ["--print", "--output-format=json", "--permission-mode=acceptEdits", "--allowedTools=Bash"],
  env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  textIn: ({ result }) => result,
};
