import type { Headless } from "./headless.ts";
import type { RouteDescription } from "./route-description.ts";

/** Where an agent finds the client key. */
export const KEY_VARIABLE = "CONFEREE_API_KEY";

/** What there is when we start the agent ourselves, and not when `setup` prints its command. */
export type LaunchSession = {
  /** The agent's program. */
  readonly program: string;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** A private folder that is deleted when the agent ends. */
  readonly folder: string;
};

export type CommandOptions = {
  /** The gateway's address, without `/v1`. */
  readonly url: string;
  readonly route: RouteDescription;
  /** The person's own arguments for the agent. */
  readonly args: readonly string[];
  readonly session?: LaunchSession;
};

/** An agent's variables and arguments. They never hold the key, because anyone can list a process's arguments. */
export type AgentCommand = { readonly env: Readonly<Record<string, string>>; readonly args: readonly string[] };

/** How to put an agent on a route without changing any of its files. */
export type Launcher = {
  /** The npm package that installs the agent. */
  readonly package: string;
  readonly keyVariable: string;
  readonly headless: Headless;
  /** Begins slow work that `command` will need, so that it runs while a gateway starts. */
  prepare?(agent: Omit<LaunchSession, "folder">): void;
  command(options: CommandOptions): Promise<AgentCommand>;
};
