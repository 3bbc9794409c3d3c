const formatter = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en-US", options).format;
const dollars = formatter({ style: "currency", currency: "USD" });
const cents = formatter({ style: "currency", currency: "USD", maximumSignificantDigits: 3 });
const share = formatter({ style: "percent", maximumFractionDigits: 1 });

export const count = formatter({});
export const compact = formatter({ notation: "compact" });

/** `+` marks a cost of which part is unknown or estimated. */
export function money(usd: number | null | undefined, complete = true): string {
  if (usd == null || (!usd && !complete)) return "unknown";
  const fine = Math.abs(usd) < 1 && Math.abs(usd * 100 - Math.round(usd * 100)) > 1e-9;
  return (fine ? cents(usd) : dollars(usd)) + (complete ? "" : "+");
}

export const percent = (rate: number | null): string => (rate === null ? "–" : share(rate));

export const duration = (ms: number): string => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

export const clock = (iso: string): string => new Date(iso).toLocaleTimeString();

export const plural = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const spaced = (code: string): string => code.replaceAll("_", " ");

/** The parts that are there, on one line. */
export const dotted = (...parts: unknown[]): string => parts.filter(Boolean).join(" · ");
