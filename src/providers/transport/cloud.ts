import { Fault, messageOf } from "../../core/fault.ts";

/** The first version of the Messages API that Bedrock and Vertex know by Anthropic's own name for it. */
const FIRST_SHARED_VERSION = "2026-10-21";

/** A cloud's name for an API version. It has a single name of its `own` for all the earlier ones. */
export const cloudVersion = (version: string | undefined, own: string): string =>
  version && version >= FIRST_SHARED_VERSION ? version : own;

/** Runs `load` on first use and keeps its result, unless it fails. */
export function lazily<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => {
    loading ??= load().catch((error) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
}

/** Waits for a cloud library's credentials. The libraries take no signal, so an abort leaves them to finish alone. */
export function credentialsFrom<T>(cloud: string, finding: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const leave = () => reject(signal.reason);
    const fail = (error: unknown) => {
      // A parser quotes the file, and further lines can hold a credential helper's output.
      const why = error instanceof SyntaxError ? "they are not valid JSON" : messageOf(error).split("\n")[0];
      reject(new Fault("upstream_error", `could not get ${cloud} credentials: ${why}`, { status: 401 }));
    };
    if (signal.aborted) leave();
    signal.addEventListener("abort", leave);
    finding.then(resolve, fail).finally(() => signal.removeEventListener("abort", leave));
  });
}
