import type { Wired } from "./wire.ts";

/** Token counts that don't overlap: `input` leaves out what was read from or written to the cache. */
export type Tokens = {
  readonly input: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
  readonly output: number;
  /** The share of `cacheWrite` that is kept for an hour. */
  readonly cacheWrite1h?: number;
  /** The share of `output` that was thinking. */
  readonly reasoning?: number;
};

/** One pass of one model: a round (`message`), a consultation (`advisor_message`), or a provider's own kind. */
export type Iteration = Tokens & Wired & { readonly type: string; readonly model?: string };

export type Usage = Tokens &
  Wired & {
    readonly iterations?: readonly Iteration[];
    /** Uses of server-side tools, by their counter's name. */
    readonly serverTools?: Readonly<Record<string, number>>;
    /** The provider didn't report all of it, so we counted what we could. */
    readonly estimated?: boolean;
    readonly costUsd?: number;
  };

export const NO_TOKENS: Tokens = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };

export const promptTokens = (tokens: Tokens): number => tokens.input + tokens.cacheRead + tokens.cacheWrite;

const plus = (a?: number, b?: number) => (a === undefined ? b : a + (b ?? 0));

export const sumTokens = (all: readonly Tokens[]): Tokens =>
  all.reduce(
    (sum, tokens) => ({
      input: sum.input + tokens.input,
      cacheRead: sum.cacheRead + tokens.cacheRead,
      cacheWrite: sum.cacheWrite + tokens.cacheWrite,
      output: sum.output + tokens.output,
      cacheWrite1h: plus(sum.cacheWrite1h, tokens.cacheWrite1h),
      reasoning: plus(sum.reasoning, tokens.reasoning),
    }),
    NO_TOKENS,
  );

export const isConsultation = (iteration: { readonly type: string }): boolean => iteration.type === "advisor_message";
