import { eventsOf, type Reply, type ReplyEvent } from "../../core/events.ts";
import { stringifyExact } from "../../core/exact-json.ts";
import { extend } from "../../core/extend.ts";
import type { Fault } from "../../core/fault.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import { isText } from "../../core/transcript.ts";
import { type Wired, wireIn } from "../../core/wire.ts";
import { onceIfLasting } from "../../reuse/lasting.ts";
import type { ReplyContext, StreamWriter } from "../dialect.ts";
import { writeFault } from "../openai.ts";
import { namedEvent, typedEvent } from "../sse.ts";
import { ResponseOutput } from "./output.ts";
import { responseId, writeUsage } from "./spelling.ts";

/** A response repeats its request's settings: those that the client sent, not those that went upstream. */
function envelope({ id, at, request }: ReplyContext, source?: Wired): JsonObject {
  const sent = request.wire?.json ?? {};
  return {
    object: "response",
    created_at: Math.floor(at / 1000),
    error: null,
    incomplete_details: null,
    max_output_tokens: sent.max_output_tokens ?? null,
    metadata: sent.metadata ?? {},
    parallel_tool_calls: sent.parallel_tool_calls ?? true,
    reasoning: sent.reasoning,
    temperature: sent.temperature ?? null,
    text: sent.text,
    top_p: sent.top_p ?? null,
    ...wireIn("responses", source)?.json,
    id: responseId(id),
    model: request.model,
    instructions: sent.instructions ?? null,
    previous_response_id: sent.previous_response_id ?? null,
    store: sent.store ?? true,
    tool_choice: sent.tool_choice ?? "auto",
    tools: sent.tools ?? [],
  };
}

function finish(reply: Reply, output: ResponseOutput, context: ReplyContext): JsonObject {
  const filtered = reply.stop === "refusal" && !reply.parts.some((part) => isText(part) && part.refusal);
  const cut = reply.stop === "length" || reply.stop === "pause";
  const status = filtered || cut ? "incomplete" : "completed";
  const reason = filtered ? "content_filter" : "max_output_tokens";
  output.closeMessage(status);
  return extend(envelope(context, reply), {
    status,
    incomplete_details:
      status === "completed" ? null : (wireIn("responses", reply)?.json.incomplete_details ?? { reason }),
    output: output.items,
    usage: writeUsage(reply.usage),
  });
}

export function writeReply(reply: Reply, context: ReplyContext): JsonObject {
  const output = new ResponseOutput(context.id, () => {});
  for (const event of reply.parts.flatMap(eventsOf)) output.write(event);
  return finish(reply, output, context);
}

const toolsText = onceIfLasting((tools: object) => stringifyExact(tools));

/** Adds a field to the JSON text of an object that has others. */
const withField = (object: string, name: string, json: string) => `${object.slice(0, -1)},"${name}":${json}}`;

export class ResponsesStreamWriter implements StreamWriter {
  readonly #context: ReplyContext;
  #sequence = 0;
  #written = "";
  readonly #output: ResponseOutput;

  constructor(context: ReplyContext) {
    this.#context = context;
    this.#output = new ResponseOutput(context.id, (type, fields) => this.#emit(type, fields));
  }

  write(event: ReplyEvent): string {
    return this.#textEmittedBy(() => this.#output.write(event), event.type === "start" ? event : undefined);
  }

  heartbeat(): string {
    return this.#textEmittedBy(() => this.#emit("keepalive", {}));
  }

  end(reply: Reply): string {
    return this.#textEmittedBy(() => {
      const response = finish(reply, this.#output, this.#context);
      this.#emitResponse(`response.${response.status}`, response);
    });
  }

  fail(fault: Fault): string {
    return this.#textEmittedBy(() => {
      const error = objectOf(writeFault(fault).error);
      // The SDKs raise on the first event, and Codex reads the second.
      this.#emit("error", { code: error.code, message: error.message, param: error.param, error });
      this.#emitResponse("response.failed", {
        ...envelope(this.#context),
        status: "failed",
        error,
        output: this.#output.items,
      });
    });
  }

  #emit(type: string, fields: JsonObject): void {
    this.#written += typedEvent({ type, ...fields, sequence_number: this.#sequence++ });
  }

  /** Each of these events repeats the request's tools, which are most of a stream's bytes. */
  #emitResponse(type: string, response: JsonObject): void {
    const json = withField(
      stringifyExact(extend(response, { tools: undefined })),
      "tools",
      toolsText(response.tools as object),
    );
    this.#written += namedEvent(
      type,
      withField(stringifyExact({ type, sequence_number: this.#sequence++ }), "response", json),
    );
  }

  /** The text of whatever `step` emits. Clients need `response.created` before any other event. */
  #textEmittedBy(step: () => void, source?: Wired): string {
    this.#written = "";
    if (this.#sequence === 0) {
      const response = extend(envelope(this.#context, source), { status: "in_progress", output: [], usage: null });
      this.#emitResponse("response.created", response);
      this.#emitResponse("response.in_progress", response);
    }
    step();
    return this.#written;
  }
}
