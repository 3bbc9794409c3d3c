// People know keys by name, and the ledger knows them by id.
import { Fault, invalid } from "../core/fault.ts";
import type { Store } from "../store/store.ts";

type NamedKey = { readonly id: string; readonly name: string };
type StoredKey = NamedKey & { readonly isLive: boolean };

const ID_TAIL = 6;

/** What to show for each key, by id: its name, and the end of its id too if another key has that name. */
export function labelsOf(keys: readonly NamedKey[]): Map<string, string> {
  const uses = new Map<string, number>();
  for (const { name } of keys) uses.set(name, (uses.get(name) ?? 0) + 1);
  return new Map(keys.map(({ id, name }) => [id, uses.get(name) === 1 ? name : `${name} (${id.slice(-ID_TAIL)})`]));
}

/** The keys' names at one moment, revoked keys included. */
export class KeyNames {
  readonly #keys: readonly StoredKey[];
  readonly #labels: Map<string, string>;

  private constructor(keys: readonly StoredKey[]) {
    this.#keys = keys;
    this.#labels = labelsOf(keys);
  }

  static async in(store: Store): Promise<KeyNames> {
    const rows = await store.use((db) =>
      db.selectFrom("keys").select(["id", "settings", "revoked_at"]).orderBy("id").execute(),
    );
    return new KeyNames(
      rows.map(({ id, settings, revoked_at }) => ({ id, name: JSON.parse(settings).name, isLive: !revoked_at })),
    );
  }

  labelOf(id: string | undefined): string | undefined {
    return this.#labels.get(id ?? "");
  }

  /**
   * The id of the key to change, given its id, name or label. A name means a live key before a revoked one. Throws a
   * Fault if there is none, or more than one.
   */
  idOf(given: string): string {
    const live = this.#keys.filter(({ isLive }) => isLive);
    const id = this.#find(given, live) ?? this.#find(given);
    // What was given isn't quoted, since it may be the key itself.
    if (!id) throw new Fault("not_found", "No key has that name or id. An id starts with key_, and is not the key.");
    return id;
  }

  /** The owner that a filter asks for. An empty one asks for the turns without a key, and an unknown one matches none. */
  ownerFor(filter: string | undefined): string | undefined {
    return filter && (this.#find(filter) ?? filter);
  }

  #find(given: string, among = this.#keys): string | undefined {
    if (this.#labels.has(given)) return given;
    const found = among.filter(({ id, name }) => name === given || this.labelOf(id) === given);
    if (found.length < 2) return found[0]?.id;
    const choices = found.map(({ id }) => `"${this.labelOf(id)}" is ${id}`);
    throw invalid("key", `${found.length} keys have that name, so say which: ${choices.join(", ")}`);
  }
}
