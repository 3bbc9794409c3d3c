const UNITS = { s: 1000, m: 60_000, h: 3_600_000 };

export function parseDuration(text) {
  return Number.parseInt(text, 10) * UNITS[text.at(-1)];
}
