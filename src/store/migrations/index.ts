import type { Migration } from "kysely";
import { firstFormat } from "./001-first-format.ts";
import { homesAndSharedInputs } from "./002-homes-and-shared-inputs.ts";
import { trueCosts } from "./003-true-costs.ts";
import { teamViews } from "./004-team-views.ts";
import { taskBudgets } from "./005-task-budgets.ts";

/** A released migration never changes: a later format is a later migration. They run in the order of their names. */
export const MIGRATIONS: Record<string, Migration> = {
  "001_first_format": { up: firstFormat },
  "002_homes_and_shared_inputs": { up: homesAndSharedInputs },
  "003_true_costs": { up: trueCosts },
  "004_team_views": { up: teamViews },
  "005_task_budgets": { up: taskBudgets },
};
