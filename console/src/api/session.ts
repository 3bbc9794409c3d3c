import { useSyncExternalStore } from "react";
import { messageOf, Refusal, request, type Sending } from "./request.ts";

const STORED = "conferee.session";

/** `notice` says why nobody is signed in. */
type Session = { readonly token?: string | null; readonly notice?: string };

let session: Session = { token: sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED) };
const listeners = new Set<() => void>();

function change(next: Session, storage = sessionStorage): void {
  sessionStorage.removeItem(STORED);
  localStorage.removeItem(STORED);
  if (next.token) storage.setItem(STORED, next.token);
  session = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const useSession = (): Session => useSyncExternalStore(subscribe, () => session);

const codeIn = (link: string) => /#code=(.*)/.exec(link)?.[1];
const bearing = (token: Session["token"]) => ({ authorization: `Bearer ${token}` });
const isUnauthorised = (error: unknown) => error instanceof Refusal && error.status === 401;

/** The browser forgets the session even if the gateway can't be told. */
export async function signOut(): Promise<void> {
  const headers = bearing(session.token);
  change({});
  await request("console/sign-out", { body: {}, headers, keepalive: true }).catch(() => {});
}

/** Trades the admin token or a sign-in link for a session. */
export async function signIn(given: string, remember: boolean): Promise<void> {
  const code = codeIn(given);
  const wrong = new Error("That is not this gateway's admin token. A client key won't do here.");
  if (/[^ -~]/.test(given)) throw wrong;
  const headers = code === undefined ? bearing(given) : undefined;
  const response = await request("console/sign-in", { body: { code, remember }, headers }).catch((error) => {
    throw headers && isUnauthorised(error) ? wrong : error;
  });
  change({ token: (await response.json()).session }, remember ? localStorage : sessionStorage);
}

/** Signs in if the address is a sign-in link, and takes the code out of the address. */
export async function followLink(): Promise<void> {
  const link = location.href;
  if (codeIn(link) === undefined) return;
  location.replace("#/");
  await signIn(link, localStorage.getItem(STORED) !== null).catch(
    (error) => session.token || change({ notice: messageOf(error) }),
  );
}

/** A request to the admin API. */
export async function admin(path: string, sending: Sending = {}): Promise<Response> {
  const { token } = session;
  try {
    return await request(`admin/${path}`, { ...sending, headers: { ...sending.headers, ...bearing(token) } });
  } catch (error) {
    // A provider's 401 can come through the playground, and says nothing about this session.
    if (isUnauthorised(error) && path !== "playground" && token === session.token) change({ notice: messageOf(error) });
    throw error;
  }
}
