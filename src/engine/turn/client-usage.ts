import type { ResolvedAdvisors } from "../../advisor/resolve/resolve-advisors.ts";
import { NATIVE_ADVISOR } from "../../core/advisors.ts";
import { extend } from "../../core/extend.ts";
import { isConsultation, sumTokens, type Usage } from "../../core/usage.ts";
import type { ClientDialect } from "../../dialects/dialect.ts";
import type { Tally } from "../../ledger/tally.ts";
import { toUsd } from "../../models/prices.ts";

/** A turn's usage as its client is told it. `last` is that of the last round. */
export function clientUsage(
  last: Usage,
  tally: Tally,
  { advisors, lead, advising }: ResolvedAdvisors,
  dialect: ClientDialect | undefined,
): Usage {
  const costUsd = tally.costIsComplete ? toUsd(tally.cost) : undefined;
  const [advisor] = advisors;
  if (!advisor) return extend(last, { costUsd });
  const advisor_requests = tally.consultations.filter(({ dispatched }) => dispatched).length;

  // What we only guess a failed attempt to have cost stays in the ledger.
  const passes = tally.passes.filter(({ attempt }) => !(attempt.fault && attempt.usage?.estimated));
  // A provider that ran the advisor itself names it without our prefix.
  const iterations = passes.map(({ iteration }) =>
    !advising && isConsultation(iteration) ? { ...iteration, model: lead?.name } : iteration,
  );
  const rounds = [
    ...new Set(
      passes.filter(({ iteration }) => !isConsultation(iteration)).flatMap(({ attempt }) => attempt.usage ?? []),
    ),
  ];
  const serverTools: Record<string, number> = {};
  for (const [counter, uses] of rounds.flatMap((round) => Object.entries(round.serverTools ?? {}))) {
    serverTools[counter] = (serverTools[counter] ?? 0) + uses;
  }
  const countsAdvice = advisor.type && advisor.type !== NATIVE_ADVISOR;
  const total = sumTokens(countsAdvice ? [...rounds, ...iterations.filter(isConsultation)] : rounds);
  // These clients take the input count for the size of their context, and compact by it.
  const context = !advisor.type &&
    !dialect?.sumsRounds && { ...sumTokens([last]), output: total.output, reasoning: total.reasoning };
  return extend(context || total, {
    iterations,
    serverTools: extend(serverTools, { advisor_requests }),
    costUsd,
    wire: last.wire,
  });
}
