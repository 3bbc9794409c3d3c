/** In characters of two bytes each. V8 takes about 48 bytes for an object or a list, and 8 for each thing in it. */
const CONTAINER_SIZE = 24;
const SLOT_SIZE = 4;

/**
 * The length of text that would take as much memory as a value's objects and lists do. The length of its JSON doesn't
 * show that: `{}` is two characters.
 */
export function structureSize(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  let size = CONTAINER_SIZE;
  for (const inner of Object.values(value)) size += SLOT_SIZE + structureSize(inner);
  return size;
}
