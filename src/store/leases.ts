// A row that stands for work in flight is renewed by its process, and taken over by any other once that stops.

export const RENEW_MS = 2000;
export const LEASE_MS = 10_000;
