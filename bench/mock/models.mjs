import { holdsTranscript } from "../conversations.mjs";
import { seededProse } from "../prose.mjs";
import { nextCall } from "../sessions.mjs";
import { wideModels } from "../wide/models.mjs";

export const HELLO = words(5, 2);
export const ANSWER = words(200, 3);
export const ADVICE = words(60, 4);

/**
 * What each of the mock's models does with a request's raw body: it gives a reply and, for streams, a delivery. It
 * throws when the gateway has lost something on the way, so that skipped work cannot pass for speed.
 */
export const models = {
  brief: () => ({ reply: HELLO }),
  held: () => ({ reply: HELLO, delivery: "held" }),
  burst: () => ({ reply: ANSWER }),
  paced: () => ({ reply: ANSWER, delivery: "paced" }),
  reader: afterTranscript(() => ({ reply: ANSWER })),
  mentor: afterTranscript(() => ({ reply: ADVICE })),
  asker: afterTranscript((body) => {
    if (body.includes(ADVICE.text)) return { reply: ANSWER };
    const mentions = body.match(/"name":\s*"advisor"/g)?.length;
    if (!mentions) throw new Error("The request has no tool named advisor.");
    if (mentions > 1) throw new Error("The advisor was called, but its advice did not come back.");
    return { reply: { tool: "advisor", deltas: ["{}"] } };
  }),
  agent: (body) => ({ reply: nextCall(body) }),
  ...wideModels,
};

function afterTranscript(answer) {
  return (body) => {
    if (!holdsTranscript(body)) throw new Error("The transcript did not arrive whole.");
    return answer(body);
  };
}

function words(count, seed) {
  const deltas = seededProse(seed).paragraph(count).split(/(?= )/, count);
  return { deltas, text: deltas.join("") };
}
