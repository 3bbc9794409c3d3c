// The console imports this too.

/** Who decided, answered or cancelled, and through what. */
export type Actor = {
  /** `api` is a caller without a key, on a gateway that has none. */
  readonly via: "console" | "admin_token" | "key" | "api" | "cli" | "library";
  /** The key's name, or the operating system's user. */
  readonly account?: string;
  /** The key's id. */
  readonly key?: string;
  /** The person's name, as the sender gave it in `by`. Conferee can't check it. */
  readonly person?: string;
};

const WAYS: Record<Actor["via"], string> = {
  console: "the console",
  admin_token: "the admin token",
  key: "the key",
  api: "the API",
  cli: "the command line",
  library: "the library",
};

/** As in "by Ann through the key chat-bot". */
export function describeActor({ via, account, person }: Actor): string {
  if (via === "key") return `${person ? `by ${person} ` : ""}through the key ${account}`;
  const name = person ?? account;
  return `${name ? `by ${name} ` : ""}through ${WAYS[via]}`;
}

export const isSameActor = (one: Actor, other: Actor): boolean =>
  one.via === other.via && (one.key ?? one.account) === (other.key ?? other.account) && one.person === other.person;
