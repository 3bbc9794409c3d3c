import { useSyncExternalStore } from "react";
import { messageOf, Refusal, request, type Sending } from "./request.ts";

const STORED = "conferee.token";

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

export const signOut = (notice?: string): void => change({ notice });

const codeIn = (link: string) => /#code=(.*)/.exec(link)?.[1];
const bearing = (token: Session["token"]) => ({ authorization: `Bearer ${token}` });

async function tokenFrom(given: string): Promise<string> {
  const code = codeIn(given);
  if (code !== undefined) return (await (await request("console/sign-in", { body: { code } })).json()).token;
  const wrong = new Error("That is not this gateway's admin token. A client key won't do here.");
  if (/[^ -~]/.test(given)) throw wrong;
  await request("admin/setup", { headers: bearing(given) }).catch((error) => {
    throw error instanceof Refusal && error.status === 401 ? wrong : error;
  });
  return given;
}

/** Takes the admin token or a sign-in link. */
export async function signIn(given: string, remember: boolean): Promise<void> {
  change({ token: await tokenFrom(given.trim()) }, remember ? localStorage : sessionStorage);
}

/** Signs in if the address is a sign-in link, and takes the code out of the address. */
export async function followLink(): Promise<void> {
  const link = location.href;
  if (codeIn(link) === undefined) return;
  location.replace("#/");
  await signIn(link, localStorage.getItem(STORED) !== null).catch(
    (error) => session.token || signOut(messageOf(error)),
  );
}

/** A request to the admin API. */
export async function admin(path: string, sending: Sending = {}): Promise<Response> {
  try {
    return await request(`admin/${path}`, { ...sending, headers: { ...sending.headers, ...bearing(session.token) } });
  } catch (error) {
    // A provider's 401 can come through the playground, and says nothing about this session.
    if (error instanceof Refusal && error.status === 401 && error.message.includes("admin token"))
      signOut("The admin token has changed. Sign in again.");
    throw error;
  }
}
