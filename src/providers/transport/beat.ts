/** Timers run late, and this keeps every wait under 16 ms. */
const BEAT_MS = 13;

/**
 * Returns a function whose promise resolves at the next beat. Streams share the beat, since waking the process costs
 * more than a stream's deltas do.
 */
export function sharedBeat(): () => Promise<void> {
  let next: Promise<void> | undefined;
  const start = (resolve: () => void) =>
    setTimeout(() => {
      next = undefined;
      resolve();
    }, BEAT_MS);
  return () => {
    next ??= new Promise(start);
    return next;
  };
}
