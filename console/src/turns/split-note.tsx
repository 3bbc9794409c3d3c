import { useAdmin } from "../api/hooks.ts";
import type { Setup } from "../api/types.ts";
import { useAddress } from "../shell/address.ts";
import { Warning } from "../ui/layout.tsx";

/** Whether the route that the address filters by is a split. */
export function useIsSplit(): boolean {
  const { route } = useAddress().query;
  return useAdmin<Setup>("setup").data?.routes.some(({ name, split }) => split && name === route) ?? false;
}

export const SplitNote = () => (
  <Warning>
    {useIsSplit() && "This route is a split. What it sent to another route is listed under that route, and not here."}
  </Warning>
);
