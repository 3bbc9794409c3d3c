/** Shares a whole number of cents in proportion to whole weights. */
export function splitBill(cents, weights) {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => Math.round((cents * weight) / total));
}
