// Preloaded into a process, this moves its clock by CLOCK_SHIFT_MS, so that a fixture's data never grows old.
const now = Date.now;
const shifted = () => now() + Number(process.env.CLOCK_SHIFT_MS);

globalThis.Date = new Proxy(Date, {
  construct: (Real, given) => (given.length ? new Real(...given) : new Real(shifted())),
});
Date.now = shifted;
