/** Returns a function that says whether a key's request at `now`, in milliseconds, is allowed. */
export function createLimiter(limit, windowMs) {
  const counts = new Map();
  return (key, now) => {
    const bucket = `${key} ${Math.floor(now / windowMs)}`;
    counts.set(bucket, (counts.get(bucket) ?? 0) + 1);
    return counts.get(bucket) <= limit;
  };
}
