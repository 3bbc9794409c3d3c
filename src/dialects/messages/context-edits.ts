import { type JsonObject, objectOf, objectsIn } from "../../core/json.ts";

const editsOf = ({ context_management }: JsonObject): JsonObject[] => objectsIn(objectOf(context_management).edits);

const isOf = (prefix: string, { type }: JsonObject) => String(type).startsWith(prefix);

/** Whether the body asks for a context edit whose type begins with `prefix`. */
export const hasEdits = (body: JsonObject, prefix: string): boolean => editsOf(body).some((edit) => isOf(prefix, edit));

export function withoutEdits(body: JsonObject, prefix: string): JsonObject {
  const edits = editsOf(body).filter((edit) => !isOf(prefix, edit));
  return { ...body, context_management: edits.length ? { ...objectOf(body.context_management), edits } : undefined };
}
