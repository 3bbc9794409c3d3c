import type { Ending } from "../../core/events.ts";
import { isObject, objectOf } from "../../core/json.ts";
import type { ModelRequest } from "../../core/request.ts";
import { wireIn } from "../../core/wire.ts";

/** Code execution keeps its files and its unfinished calls in a container, which the next request must name. */
export function inSameContainer(request: ModelRequest, ending: Ending): ModelRequest {
  const wire = wireIn("messages", request);
  const { id } = objectOf(wireIn("messages", ending)?.json.container);
  if (!wire || typeof id !== "string") return request;
  const container = isObject(wire.json.container) ? { ...wire.json.container, id } : id;
  return { ...request, wire: { ...wire, json: { ...wire.json, container } } };
}
