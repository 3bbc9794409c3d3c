/** A day and a time, which wrap only between the two. The whole date shows on hover. */
export function Moment({ at }: { at: string }) {
  const date = new Date(at);
  return (
    <time dateTime={at} title={date.toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" })}>
      <span className="unbroken">{date.toLocaleDateString(undefined, { month: "short", day: "numeric" })},</span>{" "}
      <span className="unbroken">{date.toLocaleTimeString(undefined, { timeStyle: "short" })}</span>
    </time>
  );
}
