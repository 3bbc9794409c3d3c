import { type Loading, useAdmin } from "../api/hooks.ts";
import type { List, Run } from "../api/types.ts";

/** The runs that wait for a person, oldest first, so that a new one doesn't move the others. */
export function useWaiting(): Loading<Run[]> {
  const { data, error } = useAdmin<List<Run>>("runs?status=unfinished&limit=200", 3000);
  return { error, data: data?.data.filter(({ status }) => status.startsWith("needs_")).reverse() };
}
