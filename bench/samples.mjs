/**
 * Samples each item in turn, `repeats` times over, so that a slow spell on the machine falls on all of them alike.
 * Gives the samples by the item's name.
 */
export async function interleave(items, repeats, sample) {
  const samples = Object.fromEntries(items.map(({ name }) => [name, []]));
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const item of items) samples[item.name].push(await sample(item));
  }
  return samples;
}

export function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** Half the range, as a fraction of the median. */
export function spread(samples) {
  return (Math.max(...samples) - Math.min(...samples)) / 2 / Math.abs(median(samples));
}
