import { createContext } from "react";
import { useAdmin } from "../api/hooks.ts";
import type { List, Run } from "../api/types.ts";

/** The runs that wait for a person, oldest first. The navigation and the inbox share one list. */
export const Waiting = createContext<readonly Run[] | undefined>(undefined);

export function useWaiting(): Run[] | undefined {
  const unfinished = useAdmin<List<Run>>("runs?status=unfinished&limit=1000", 3000).data?.data;
  return unfinished?.filter((run) => run.pending_approval || run.question_id).reverse();
}
