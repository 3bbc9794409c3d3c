// A request can name an earlier response, or items of one, in place of repeating them.
import { isObject, type JsonObject } from "../../core/json.ts";
import type { ResolvedReferences, StoredItemLookup } from "../dialect.ts";

const referenceIn = (item: unknown): string | undefined => {
  if (!isObject(item) || typeof item.id !== "string") return undefined;
  return item.type === "item_reference" || (item.type == null && item.role === undefined) ? item.id : undefined;
};

export async function resolveReferences(body: JsonObject, earlier: StoredItemLookup): Promise<ResolvedReferences> {
  const previous =
    typeof body.previous_response_id === "string" && body.previous_response_id ? body.previous_response_id : undefined;
  const sent =
    typeof body.input === "string" ? [{ role: "user", content: body.input }] : (body.input ?? (previous && []));
  if (!Array.isArray(sent)) return { body };
  const ids = sent.map(referenceIn).filter((id) => id !== undefined);
  const items = ids.length ? await earlier.items(ids) : undefined;
  const input = items ? sent.map((item) => items.get(referenceIn(item)) ?? item) : sent;
  const stored = body.store === false ? undefined : { previous, input };
  if (!previous && !items) return { body, stored };
  return { body: { ...body, input: previous ? (await earlier.history(previous)).concat(input) : input }, stored };
}
