import { Bar, CartesianGrid, ComposedChart, Line, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import type { Figures } from "../api/types.ts";
import { compact, money, percent } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";
import type { Day } from "./days.ts";

type Series = readonly [figure: keyof Figures, label: string, colour: "executor" | "advisor" | "bad"];
type Drawing = {
  readonly title: string;
  readonly unit: keyof typeof UNITS;
  readonly series: readonly Series[];
};

const UNITS = { money, percent, count: compact };

const DRAWINGS: readonly Drawing[] = [
  {
    title: "Spend",
    unit: "money",
    series: [
      ["executor_cost_usd", "Executor", "executor"],
      ["advisor_cost_usd", "Advisor", "advisor"],
    ],
  },
  { title: "Consult rate", unit: "percent", series: [["consult_rate", "Turns with a consultation", "advisor"]] },
  {
    title: "Cache hits",
    unit: "percent",
    series: [
      ["executor_cache_hit_rate", "Executor", "executor"],
      ["advisor_cache_hit_rate", "Advisor", "advisor"],
    ],
  },
  {
    title: "Failures",
    unit: "count",
    series: [
      ["failed_turns", "Turns", "bad"],
      ["failed_consultations", "Consultations", "advisor"],
      ["fallback_turns", "Fallbacks", "executor"],
    ],
  },
];

const AXIS = { axisLine: false, tickLine: false, tick: { fill: "var(--muted)", fontSize: 12 } };

const dayName = (day: unknown) =>
  new Date(String(day)).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

function Chart({ title, unit, series, days }: Drawing & { days: Day[] }) {
  const format = (value: unknown) => UNITS[unit](Number(value));
  const legend = series.map(([, label, colour]) => (
    <span key={label} className={`legend ${colour}`}>
      {label}
    </span>
  ));
  return (
    <Card title={title} actions={legend}>
      <ResponsiveContainer height={190}>
        <ComposedChart data={days} aria-label={`${title} by day`} margin={{ top: 8, right: 8 }}>
          <CartesianGrid vertical={false} stroke="var(--line)" />
          <XAxis dataKey="group" tickFormatter={dayName} minTickGap={32} {...AXIS} />
          <YAxis
            width="auto"
            domain={[0, unit === "percent" ? 1 : "auto"]}
            niceTicks="snap125"
            tickFormatter={format}
            allowDecimals={unit !== "count"}
            {...AXIS}
          />
          <Tooltip formatter={format} labelFormatter={dayName} isAnimationActive={false} />
          {series.map(([dataKey, name, colour]) => {
            const paint = `var(--${colour})`;
            const shared = { dataKey, name, fill: paint, isAnimationActive: false };
            return unit === "percent" ? (
              <Line key={name} {...shared} stroke={paint} strokeWidth={2} dot={{ r: 2 }} />
            ) : (
              <Bar key={name} {...shared} stackId="all" maxBarSize={28} />
            );
          })}
        </ComposedChart>
      </ResponsiveContainer>
    </Card>
  );
}

export default function Charts({ days }: { days: Day[] }) {
  return (
    <div className="columns">
      {DRAWINGS.map((drawing) => (
        <Chart key={drawing.title} {...drawing} days={days} />
      ))}
    </div>
  );
}
