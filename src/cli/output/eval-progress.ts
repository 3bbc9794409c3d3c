import type { EvalProgress } from "../../evaluate/evaluate.ts";
import { dollars } from "../../evaluate/report/wording.ts";
import { showBar } from "./progress-bar.ts";

export const showProgress = ({ done, total, spentUsd }: EvalProgress): void =>
  showBar(done / total, `${done}/${total} trials${spentUsd ? `, ${dollars(spentUsd)}` : ""}`);
