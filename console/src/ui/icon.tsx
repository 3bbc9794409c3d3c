const PATHS = {
  chart: "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
  turns: "M4 5h16v11h-9l-4 4v-4H4zM8 9h8M8 12h5",
  play: "M7 4.5v15l12-7.5z",
  runs: "M4 7l2 2 3-4M4 17l2 2 3-4M13 7h7M13 17h7",
  key: "M11 13l9-9M17 7l3 3M12 16a4 4 0 1 1-8 0 4 4 0 0 1 8 0",
  routes: "M3 12h6c4 0 3-6 7-6h5M9 12c4 0 3 6 7 6h5M18 3l3 3-3 3M18 15l3 3-3 3",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16v16M12 9h7M12 14h7.5",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
