import { eventsOf, type ReplyEvent } from "../../core/events.ts";
import { extend } from "../../core/extend.ts";
import { digest } from "../../core/ids.ts";
import { objectOf, parseJson, stringOf } from "../../core/json.ts";
import { type FunctionTool, isWebSearch, type Tool } from "../../core/request.ts";
import type { Call, ToolName } from "../../core/transcript.ts";
import type { FitOptions, UpstreamDialect } from "../../dialects/dialect.ts";
import { plainSchema } from "../../dialects/schemas.ts";

const LEGAL_NAME = /^[\w-]{1,64}$/;
const keyOf = ({ namespace, name }: ToolName) => (namespace ? `${namespace}\n${name}` : name);

export type ToolViewOptions = FitOptions & {
  readonly dialect: UpstreamDialect;
  /** Whether the model gets the client's web search. */
  readonly keepsSearch: boolean;
};

/**
 * The client's tools as one model is offered them: legal and unique names and, across dialects, plain functions in
 * place of namespaced and custom tools. Calls are turned back into the form that the client declared.
 */
export class ToolView {
  readonly tools: Tool[] = [];
  readonly #translated: boolean;
  readonly #plainNames: boolean;
  readonly #plainSchemas: boolean;
  /** Each function as it is offered, by the client's name for it, and as it was declared, by the model's. */
  #offered?: Map<string, FunctionTool>;
  #declared?: Map<string, FunctionTool>;
  /** A function that stands in for a custom tool is being written, and only its finished `input` is wanted. */
  #unwrapping = false;

  constructor(tools: readonly Tool[], { dialect, translated, profile, drop, keepsSearch }: ToolViewOptions) {
    this.#translated = translated;
    this.#plainNames = profile.plain_schemas === true;
    this.#plainSchemas = this.#plainNames && !dialect.carries.fullSchemas;
    const described = new Set<string>();
    for (const tool of tools) {
      if (tool.kind === "function") this.#offer(tool, described);
      else if (isWebSearch(tool) ? keepsSearch : !translated) this.tools.push(tool);
      else drop(`tool ${tool.kind === "hosted" ? tool.name : tool.type}`);
    }
  }

  find(name: ToolName): FunctionTool | undefined {
    return this.#offered?.get(keyOf(name));
  }

  /** Whether this offered function stands in for a custom tool of the client's. */
  standsInForCustom(offered: ToolName): boolean {
    return this.#declared?.get(keyOf(offered))?.form === "custom";
  }

  /** The name that the model knows a tool by, even one that is no longer declared. */
  nameOf(tool: ToolName): ToolName {
    const name = this.find(tool)?.name ?? this.#legalName(tool);
    return this.#translated
      ? { name, namespace: undefined, form: undefined }
      : { name, namespace: tool.namespace, form: tool.form };
  }

  toModel(call: Call): Call {
    const { name, namespace, form } = this.nameOf(call);
    if (name === call.name && namespace === call.namespace && form === call.form) return call;
    const wrapped = call.form === "custom" && !form;
    return {
      ...call,
      name,
      namespace,
      form,
      arguments: wrapped ? JSON.stringify({ input: call.arguments }) : call.arguments,
    };
  }

  /** Takes the events of one reply, in order. */
  toClient(events: readonly ReplyEvent[]): readonly ReplyEvent[] {
    const restored: ReplyEvent[] = [];
    for (const event of events) {
      if ((event.type !== "open" && event.type !== "close") || event.part.kind !== "call") {
        if (!this.#unwrapping) restored.push(event);
        continue;
      }
      const { name, namespace, form } = this.#declared?.get(keyOf(event.part)) ?? event.part;
      const part = extend(event.part, { name, namespace, form });
      const wrapped = form === "custom" && !event.part.form;
      this.#unwrapping = wrapped && event.type === "open";
      if (!wrapped) restored.push({ ...event, part });
      else if (event.type === "close" && !event.withdrawn) restored.push(...eventsOf(unwrapped(part)));
    }
    return restored;
  }

  #offer(tool: FunctionTool, described: Set<string>): void {
    if (this.find(tool)) return;
    this.#offered ??= new Map();
    this.#declared ??= new Map();
    const plain = this.#translated ? asFunction(withNamespaceDescription(tool, described)) : tool;
    // A declaration that stays inside the history is sent as it was written.
    const name = plain.inline ? tool.name : this.#legalName(tool);
    const taken = this.#declared.has(keyOf({ name, namespace: plain.namespace }));
    const schema = this.#plainSchemas ? plainSchema(plain.schema) : plain.schema;
    const offered = { ...plain, schema, name: taken ? hashed(name, tool) : name };
    this.tools.push(offered);
    this.#offered.set(keyOf(tool), offered);
    this.#declared.set(keyOf(offered), tool);
  }

  #legalName(tool: ToolName): string {
    const flat = this.#translated && tool.namespace ? `${tool.namespace}__${tool.name}` : tool.name;
    // Gemini's names can't start with a digit or a dash.
    const name = this.#plainNames && /^[\d-]/.test(flat) ? `_${flat}` : flat;
    return LEGAL_NAME.test(name) ? name : hashed(name, tool);
  }
}

/** A namespace's description goes with the first of its tools, since it can be long. */
function withNamespaceDescription(tool: FunctionTool, described: Set<string>): FunctionTool {
  const { namespace, description = "", wire } = tool;
  const about = stringOf(wire?.container?.description);
  if (!namespace || !about || described.has(namespace)) return tool;
  described.add(namespace);
  return { ...tool, description: `${description}\n\nAbout all the ${namespace} tools: ${about}`.trimStart() };
}

const hashed = (name: string, tool: ToolName) =>
  `${name.replace(/[^\w-]/g, "_").slice(0, 55)}_${digest(keyOf(tool), 8)}`;

function asFunction({ name, description, schema, strict, cache, form, grammar }: FunctionTool): FunctionTool {
  if (form !== "custom") return { kind: "function", name, description, schema, strict, cache };
  const about = grammar ? `The raw input, which must follow this grammar:\n${grammar}` : "The raw input.";
  const properties = { input: { type: "string", description: about } };
  return { kind: "function", name, description, schema: { type: "object", properties, required: ["input"] } };
}

function unwrapped(call: Call): Call {
  const { input } = objectOf(parseJson(call.arguments));
  return { ...call, arguments: typeof input === "string" ? input : call.arguments };
}
