import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import shellQuote from "shell-quote";

/** Far longer than any step takes, since a loaded machine must not fail a test. */
const PATIENCE_MS = 120_000;

/** Runs a command in a terminal, on a tmux server of its own. When it ends, its exit code is on the screen. */
export async function openTerminal({ socket, command, cwd, env }) {
  const options = { cwd, env: { ...env, LANG: "C.UTF-8" } };
  const tmux = async (...args) =>
    (await promisify(execFile)("tmux", ["-S", socket, "-f", "/dev/null", ...args], options)).stdout;
  const screen = (...flags) => tmux("capture-pane", "-p", ...flags);
  await tmux("new-session", "-d", "-x", "110", "-y", "50", `${shellQuote.quote(command)}; echo "exit code $?"; cat`);

  /** `nudge` is repeated about once a second while waiting. */
  async function until(what, probe, nudge) {
    const deadline = Date.now() + PATIENCE_MS;
    for (let tries = 0; !(await probe()); tries += 1) {
      if (Date.now() > deadline) assert.fail(`Gave up waiting for ${what}:\n${await screen()}`);
      if (tries % 10 === 0) await nudge?.();
      await sleep(100);
    }
  }
  const shows = (pattern, nudge) => until(pattern, async () => pattern.test(await screen()), nudge);
  const press = (key) => tmux("send-keys", key);

  return {
    screen,
    shows,
    press,
    until,
    /** Types a line and sends it. An agent drops keys while it starts, and takes a quick Enter for part of a paste. */
    async send(words, wasSent) {
      const type = async () => {
        await press("C-u");
        await tmux("send-keys", "-l", words);
      };
      await until(words, async () => (await screen()).includes(words), type);
      await until(`"${words}" to be sent`, wasSent, () => press("Enter"));
    },
    /** Ends the agent as a person would. */
    async quit() {
      await this.send("/exit", async () => /exit code/.test(await screen()));
      assert.match(await screen(), /exit code 0/);
    },
  };
}
