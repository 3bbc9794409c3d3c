import type { ReactNode } from "react";
import { type Loading, refresh } from "../api/hooks.ts";
import { Icon, type IconName } from "./icon.tsx";

type Titled = { title: string; about?: ReactNode; actions?: ReactNode; children: ReactNode };

export const Page = ({ title, about, actions, children }: Titled) => (
  <div className="stack wide">
    <title>{`${title} · Conferee`}</title>
    <div className="heading">
      <div>
        <h1>{title}</h1>
        {about && <p className="muted">{about}</p>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
    {children}
  </div>
);

export const Card = ({ title, about, actions, children }: Titled) => (
  <section className="card padded stack" aria-label={title}>
    <div>
      <div className="heading">
        <h2>{title}</h2>
        {actions && <div className="row small">{actions}</div>}
      </div>
      {about && <p className="muted small">{about}</p>}
    </div>
    {children}
  </section>
);

export const Empty = ({ icon, title, children }: { icon: IconName; title: string; children: ReactNode }) => (
  <div className="empty">
    <Icon name={icon} />
    <h2>{title}</h2>
    {children}
  </div>
);

/** Nothing, unless there is a message. */
export const Problem = ({ children, retry }: { children?: string; retry?: () => void }) =>
  children && (
    <div className="notice bad" role="alert">
      <span>{children}</span>
      {retry && (
        <button type="button" className="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );

/** Something that went less well than it looks. Nothing, unless there is a message. */
export const Warning = ({ children }: { children?: ReactNode }) =>
  children && (
    <div className="notice warn" role="note">
      <span>{children}</span>
    </div>
  );

export const Placeholder = () => (
  <div className="loading muted" role="status">
    Loading…
  </div>
);

export function Loaded<Data>({ from, children }: { from: Loading<Data>; children: (data: Data) => ReactNode }) {
  const { data, error } = from;
  if (data === undefined && !error) return <Placeholder />;
  return (
    <>
      <Problem retry={refresh}>{error}</Problem>
      {data !== undefined && children(data)}
    </>
  );
}

export const Stat = ({ label, value, note }: { label: string; value: ReactNode; note?: ReactNode }) => (
  <div className="card stat">
    <span className="muted">{label}</span>
    <strong>{value}</strong>
    <span className="muted small">{note}</span>
  </div>
);

/** Leaves out the facts that have no value. */
export const Facts = ({ of }: { of: Record<string, ReactNode> }) => (
  <dl className="facts">
    {Object.entries(of)
      .filter(([, value]) => value || value === 0)
      .map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);
