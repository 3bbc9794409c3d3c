// The ids of a run's approvals, questions and calls are made from the run's own, so they need no index.

export const idWithin = (run: string, prefix: "apr" | "qst" | "call" | "evt", number: number): string =>
  `${run.replace(/^run/, prefix)}_${number}`;

export const runOfApproval = (id: string): string => id.replace(/^apr/, "run").replace(/_\d+$/, "");
