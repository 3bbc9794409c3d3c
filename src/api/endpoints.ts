import querystring from "node:querystring";
import { Fault } from "../core/fault.ts";
import type { ClientDialect } from "../dialects/dialect.ts";
import { clientDialects, dialectOf } from "../dialects/index.ts";
import type { Engine } from "../engine/engine.ts";
import { answer, compact, countTokens } from "./answer.ts";
import { conversationStatus } from "./conversation-status.ts";
import { type ClientRequest, type ResponseWriter, sendFault, sendJson } from "./exchange.ts";
import { listModels, showModel } from "./list-models.ts";

export type Endpoint = {
  readonly method: "GET" | "POST" | "DELETE";
  /** May hold one `:param`. */
  readonly path: string;
  /** It starts work for a model, and so counts toward a key's rate. */
  readonly rated?: boolean;
  /** It takes approvers' keys and no others. Without this, it takes any key but theirs. */
  readonly forApprovers?: boolean;
  handle(engine: Engine, incoming: ClientRequest, responseWriter: ResponseWriter): Promise<void>;
};

export const jsonHandler =
  (read: (engine: Engine, incoming: ClientRequest) => unknown): Endpoint["handle"] =>
  async (engine, incoming, responseWriter) =>
    sendJson(responseWriter, incoming.id, await read(engine, incoming));

function* endpointsOf(dialect: ClientDialect): Generator<Endpoint> {
  const { path, counting, compacting } = dialect;
  yield {
    method: "POST",
    path: `/v1${path}`,
    rated: true,
    handle: (engine, incoming, responseWriter) => answer(engine, dialect, incoming, responseWriter),
  };
  if (counting) {
    const handle = jsonHandler(async (engine, incoming) =>
      counting.write(await countTokens(engine, dialect, incoming)),
    );
    yield { method: "POST", path: `/v1${counting.path}`, handle };
  }
  if (compacting) {
    const handle = jsonHandler((engine, incoming) => compact(engine, dialect, compacting, incoming));
    yield { method: "POST", path: `/v1${compacting.path}`, rated: true, handle };
  }
}

/** The client API, which the server and the library's `fetch` both serve. */
export const ENDPOINTS: readonly Endpoint[] = [
  ...clientDialects.flatMap((dialect) => [...endpointsOf(dialect)]),
  { method: "GET", path: "/v1/models", handle: jsonHandler(listModels) },
  { method: "GET", path: "/v1/models/:param", handle: jsonHandler(showModel) },
  { method: "GET", path: "/v1/conversations/:param", handle: jsonHandler(conversationStatus) },
  {
    method: "GET",
    path: "/v1/responses/:param",
    handle: jsonHandler(({ responses }, { caller, param = "" }) => responses.read(caller.owner, param)),
  },
  {
    method: "DELETE",
    path: "/v1/responses/:param",
    handle: jsonHandler(async ({ responses }, { caller, param: id = "" }) => {
      await responses.delete(caller.owner, id);
      return { id, object: "response.deleted", deleted: true };
    }),
  },
];

/** For a caller that has no router. `param` is the last segment of the path. */
export function endpointFor(method: string, path: string): { endpoint?: Endpoint; param: string } {
  const param = path.slice(path.lastIndexOf("/") + 1);
  const endpoint = ENDPOINTS.find(
    (each) => each.method === method && each.path.replace(":param", () => param) === path,
  );
  return { endpoint, param: querystring.unescape(param) };
}

/** Always sends a response, and never throws. */
export async function serveEndpoint(
  engine: Engine,
  endpoint: Endpoint,
  incoming: ClientRequest,
  responseWriter: ResponseWriter,
): Promise<void> {
  try {
    await endpoint.handle(engine, incoming, responseWriter);
  } catch (error) {
    engine.report(error);
    sendFault(responseWriter, incoming.id, dialectOf(endpoint.path, incoming.headers), error);
  }
}

export const noSuchEndpoint = (method: string, path: string): Fault =>
  new Fault(
    "not_found",
    `There is no ${method} ${path.slice(0, 200)}. Send POST to /v1/messages, /v1/chat/completions or /v1/responses.`,
  );
