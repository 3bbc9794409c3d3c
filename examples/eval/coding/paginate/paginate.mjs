/** Rows are { id, time }, both numbers, and ids are unique. Pages go by time, oldest first. */
export function page(rows, size, cursor = null) {
  const later = rows.filter(({ time }) => cursor === null || time > cursor).sort((a, b) => a.time - b.time);
  const items = later.slice(0, size);
  return { items, cursor: items.at(-1)?.time ?? null };
}
