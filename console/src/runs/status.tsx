import type { Run } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";

/** A run that its reviewer judged a failure is not shown as a success, although it has completed. */
export const RunStatus = ({ run }: { run: Run }) => (
  <Badge of={run.status === "completed" && run.review?.task_success === false ? "unsuccessful" : run.status} />
);
