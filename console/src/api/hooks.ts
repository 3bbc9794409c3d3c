import { useEffect, useState } from "react";
import { parseExact } from "../../../src/core/exact-json.ts";
import { messageOf, Refusal } from "./request.ts";
import { admin } from "./session.ts";

/** After a failed refresh it has both the last data and the error. */
export type Loading<Data> = { readonly data?: Data; readonly error?: string };

const changes = new EventTarget();

/** Has everything on the page loaded again. */
export const refresh = (): void => void changes.dispatchEvent(new Event("change"));

/** Loads a path of the admin API, and again every `everyMs` while the page is visible, until the data `isFinal`. */
export function useAdmin<Data>(path: string, everyMs?: number, isFinal?: (data: Data) => boolean): Loading<Data> {
  const [state, setState] = useState<Loading<Data> & { path: string }>();
  useEffect(() => {
    let latest: AbortController | undefined;
    let timer: number | undefined;
    function stop() {
      latest?.abort();
      clearTimeout(timer);
    }
    async function load() {
      stop();
      latest = new AbortController();
      const { signal } = latest;
      const outcome: Loading<Data> = await admin(path, { signal })
        .then(async (response) => ({ data: parseExact(await response.text()) as Data }))
        .catch((error) => ({ error: messageOf(error) }));
      if (signal.aborted) return;
      setState((last) => ({ path, data: last?.path === path ? last.data : undefined, ...outcome }));
      if (outcome.data && isFinal?.(outcome.data)) return;
      if (everyMs && !document.hidden) timer = window.setTimeout(load, everyMs);
    }
    const mounted = new AbortController();
    changes.addEventListener("change", load, { signal: mounted.signal });
    document.addEventListener("visibilitychange", () => document.hidden || load(), { signal: mounted.signal });
    void load();
    return () => {
      mounted.abort();
      stop();
    };
  }, [path, everyMs, isFinal]);
  return state?.path === path ? state : {};
}

/** Something that a person sets off, one at a time. Whether it works or not, the page is refreshed afterwards. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: string; field?: string }>({});
  async function act(work: () => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error: messageOf(error), field: error instanceof Refusal ? error.field : undefined });
    }
    refresh();
  }
  return { ...state, act };
}
