// What solves each task in examples/eval/coding, by its id.
export const SOLUTIONS = {
  duration: String.raw`
    const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
    export function parseDuration(text) {
      if (!/^(\d+(ms|[dhms]) *)+$/.test(text)) throw new RangeError(text);
      return [...text.matchAll(/(\d+)(ms|[dhms])/g)].reduce((sum, [, count, unit]) => sum + count * UNITS[unit], 0);
    }`,
  paginate: `
    const order = (a, b) => a.time - b.time || a.id - b.id;
    export function page(rows, size, cursor = null) {
      const later = rows.filter((row) => !cursor || order(row, cursor) > 0).sort(order);
      return { items: later.slice(0, size), cursor: later.length > size ? later[size - 1] : null };
    }`,
  "split-bill": `
    export function splitBill(cents, weights) {
      if (cents < 0) return splitBill(-cents, weights).map((share) => 0 - share);
      const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
      const shares = weights.map((weight) => Math.floor((cents * weight) / sum(weights)));
      const lost = (index) => (cents * weights[index]) % sum(weights);
      const losers = [...weights.keys()].sort((a, b) => lost(b) - lost(a));
      for (const index of losers.slice(0, cents - sum(shares))) shares[index] += 1;
      return shares;
    }`,
  "rate-limit": `
    export function createLimiter(limit, windowMs) {
      const times = new Map();
      return (key, now) => {
        const recent = (times.get(key) ?? []).filter((time) => now - time < windowMs);
        if (recent.length < limit) times.set(key, [...recent, now]);
        return recent.length < limit;
      };
    }`,
  "csv-line": String.raw`
    const quoted = (cell) => (/[",\r\n]/.test(cell) ? '"' + cell.replaceAll('"', '""') + '"' : cell);
    export const toLine = (cells) => cells.map(quoted).join(",");
    export function fromLine(line) {
      const cells = [...(line + ",").matchAll(/(?:"((?:[^"]|"")*)"|([^",]*)),/gy)];
      if (cells.map(([all]) => all).join("") !== line + ",") throw new SyntaxError(line);
      return cells.map(([, inner, bare]) => bare ?? inner.replaceAll('""', '"'));
    }`,
  "free-slots": `
    export function freeSlots(bookings, [from, close]) {
      const slots = [];
      for (const [start, end] of [...bookings, [close, close]].sort((a, b) => a[0] - b[0])) {
        if (Math.min(start, close) > from) slots.push([from, Math.min(start, close)]);
        from = Math.max(from, end);
      }
      return slots;
    }`,
};
