import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { type IterationRecord, promptTokensOf, type TurnRecord } from "../../ledger/records.ts";
import type { Catalog } from "../../providers/catalog.ts";

export type Tracing = { trace(turn: TurnRecord, catalog: Catalog): void; close(): Promise<void> };

function parentOf({ traceparent = "" }: TurnRecord) {
  const [, traceId, spanId, flags] = traceparent.split("-");
  if (!traceId || !spanId) return ROOT_CONTEXT;
  return trace.setSpanContext(ROOT_CONTEXT, {
    traceId,
    spanId,
    traceFlags: Number.parseInt(flags ?? "1", 16),
    isRemote: true,
  });
}

const usageOf = (call: IterationRecord) => ({
  "gen_ai.usage.input_tokens": promptTokensOf(call),
  "gen_ai.usage.output_tokens": call.output_tokens,
  "gen_ai.usage.cache_read.input_tokens": call.cache_read_input_tokens,
  "gen_ai.usage.cache_creation.input_tokens": call.cache_creation_input_tokens,
  "conferee.cost_usd": call.cost_usd ?? undefined,
});

/** OpenTelemetry GenAI spans without content: one for each turn, and under it one for each call to a model. */
export function createTracing(url: string, service: string): Tracing {
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": service }),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))],
  });
  const tracer = provider.getTracer("conferee");

  function traceTurn(turn: TurnRecord, { providers }: Catalog) {
    const began = Date.parse(turn.created_at);
    const shared = { "gen_ai.conversation.id": turn.conversation, "conferee.turn": turn.id };
    const attributes = {
      ...shared,
      "conferee.route": turn.route,
      "conferee.cost_usd": turn.cost_usd,
      "error.type": turn.error?.code,
    };
    const root = tracer.startSpan(
      "turn",
      { kind: SpanKind.SERVER, startTime: new Date(began), attributes },
      parentOf(turn),
    );
    const unbilled = turn.failed_attempts.filter(
      (failed) =>
        !turn.iterations.some(({ started_at, model }) => started_at === failed.started_at && model === failed.model),
    );
    for (const call of [...turn.iterations, ...unbilled]) {
      const [slash, at] = [call.model.indexOf("/"), Date.parse(call.started_at)];
      const [model, error] = [call.model.slice(slash + 1), "code" in call ? call.code : call.error];
      const providerName = call.model.slice(0, slash);
      const attributes = {
        ...shared,
        ...("code" in call ? {} : usageOf(call)),
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": providers.get(providerName)?.telemetryName ?? providerName,
        "gen_ai.request.model": model,
        "conferee.role": call.type === "advisor_message" ? "advisor" : "executor",
        "error.type": error,
      };
      const span = tracer.startSpan(
        `chat ${model}`,
        { kind: SpanKind.CLIENT, startTime: new Date(at), attributes },
        trace.setSpan(ROOT_CONTEXT, root),
      );
      span.setStatus({ code: error ? SpanStatusCode.ERROR : SpanStatusCode.UNSET }).end(new Date(at + call.latency_ms));
    }
    root
      .setStatus({ code: turn.status === "error" ? SpanStatusCode.ERROR : SpanStatusCode.UNSET })
      .end(new Date(began + turn.latency_ms));
  }

  // A collector that is down must not hold up the exit.
  return { trace: traceTurn, close: () => provider.shutdown().catch(() => {}) };
}
