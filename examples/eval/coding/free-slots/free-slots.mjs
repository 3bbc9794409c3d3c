/** Times are minutes, and a range is [start, end] without its end. Returns the day's free ranges, in order. */
export function freeSlots(bookings, [open, close]) {
  const slots = [];
  let from = open;
  for (const [start, end] of bookings.sort()) {
    if (start >= from) slots.push([from, start]);
    from = end;
  }
  return [...slots, [from, close]];
}
