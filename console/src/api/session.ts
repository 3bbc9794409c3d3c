import { observable } from "./observable.ts";
import { messageOf, Refusal, type RequestOptions, request } from "./request.ts";

/** In local storage, so that the browser's tabs share one session. */
const STORED = "conferee.session";
const REMEMBERED = "conferee.remembered";

type Session = {
  readonly token?: string | null;
  /** Why nobody is signed in. */
  readonly notice?: string;
  /** The token of a session that was signed out of, but that the gateway has not yet ended. */
  readonly unended?: { readonly token: string; readonly failed: boolean };
};

const session = observable<Session>({ token: localStorage.getItem(STORED) });
export const useSession = session.useValue;

function change(next: Session): void {
  if (next.token) localStorage.setItem(STORED, next.token);
  else localStorage.removeItem(STORED);
  session.set(next);
}

addEventListener("storage", ({ key, newValue }) => key === STORED && session.set({ token: newValue }));
addEventListener("online", endSession);

const codeIn = (link: string) => /#code=(.*)/.exec(link)?.[1];
const bearing = (token: Session["token"]) => ({ authorization: `Bearer ${token}` });
const isUnauthorised = (error: unknown) => error instanceof Refusal && error.status === 401;

/** The browser forgets the session at once, even if the gateway can't be told. */
export function signOut(): Promise<void> {
  change({ unended: { token: session.get().token ?? "", failed: false } });
  return endSession();
}

/** Has the gateway end the session that was signed out of. After a failure it can be called again. */
export async function endSession(): Promise<void> {
  const { unended } = session.get();
  if (!unended) return;
  const ended = await request("console/sign-out", { body: {}, headers: bearing(unended.token), keepalive: true }).then(
    () => true,
    isUnauthorised,
  );
  session.set({ ...session.get(), unended: ended ? undefined : { ...unended, failed: true } });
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
  const { session: token } = await response.json();
  if (remember) localStorage.setItem(REMEMBERED, "true");
  else localStorage.removeItem(REMEMBERED);
  await endSession();
  change({ token });
}

/** Signs in if the address is a sign-in link, and takes the code out of the address. */
export async function followLink(): Promise<void> {
  const link = location.href;
  if (codeIn(link) === undefined) return;
  location.replace("#/");
  await signIn(link, Boolean(session.get().token && localStorage.getItem(REMEMBERED))).catch(
    (error) => session.get().token || change({ notice: messageOf(error) }),
  );
}

/** A request to the admin API. */
export async function admin(path: string, options: RequestOptions = {}): Promise<Response> {
  const { token } = session.get();
  try {
    return await request(`admin/${path}`, { ...options, headers: { ...options.headers, ...bearing(token) } });
  } catch (error) {
    // A provider's 401 can come through the playground, and says nothing about this session.
    if (isUnauthorised(error) && path !== "playground" && token === session.get().token)
      change({ notice: messageOf(error) });
    throw error;
  }
}
