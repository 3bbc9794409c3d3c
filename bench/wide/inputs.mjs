import { SERIAL_SLOT, tool } from "../conversations.mjs";
import { seededProse } from "../prose.mjs";

/** The scale of each case's small and large input. Each unit is about 100 KB of history, or 500 deltas of reply. */
export const SCALES = [1, 10];

/** Ends each bulky piece of a history, so that the mock can count them. It is valid base64. */
export const MARK = "MARKmark";

const STEPS = 30;

/** Many steps, with the bulk in the tools' results. */
export const toolResults = (scale) =>
  history(11, scale, STEPS, (prose, index) => {
    const output = index % 3 ? prose.paragraph(10 + (index % 10) * 7) : prose.source(15 + (index % 10) * 7);
    return step(prose, { path: prose.path() }, output + MARK);
  });

/** A few steps, with the bulk in the calls' arguments: lists of edits, and whole files. */
export const toolArguments = (scale) =>
  history(12, scale, 4, (prose, index) => {
    const edit = () => ({ line: prose.below(900), old: prose.source(1), new: prose.source(1) });
    const bulk = index % 2 ? { edits: prose.many(140, edit) } : { content: prose.source(330) };
    return step(prose, { ...bulk, path: prose.path() + MARK }, "Done.");
  });

/** A screenshot in each of the user's messages. */
export const images = (scale) =>
  history(13, scale, 1, (prose) => [
    { role: "assistant", text: prose.paragraph(2) },
    {
      role: "user",
      text: prose.paragraph(1),
      image: Buffer.from(prose.many(66_000, () => prose.below(256))).toString("base64") + MARK,
    },
  ]);

/** Next to nothing, for the cases whose bulk is in the reply. */
export const bareTask = () => history(14, 1, 0);

/** Says in the system prompt how many marks the mock must find. */
export const expecting = (marks) => `Ticket ${SERIAL_SLOT}. Marks: ${marks}.`;

/** Throws unless a request's body has as many marks as its system prompt says. */
export function checkMarks(body) {
  const [expected, found] = [Number(/Marks: (\d+)/.exec(body)?.[1]), body.split(MARK).length - 1];
  if (found !== expected) throw new Error(`${found} of ${expected} pieces of the history arrived.`);
}

function history(seed, scale, stepsPerUnit, stepAt) {
  const prose = seededProse(seed);
  const tools = [{ ...tool(prose, 0), name: "work" }, ...prose.many(7 * scale, (index) => tool(prose, index))];
  const task = { role: "user", text: prose.paragraph(5) };
  const steps = prose.many(stepsPerUnit * scale, (index) => stepAt(prose, index));
  return { system: expecting(steps.length), tools, messages: [task, ...steps.flat()] };
}

function step(prose, input, output) {
  const id = `call_${prose.hex(24)}`;
  return [
    { role: "assistant", text: prose.paragraph(1), call: { id, name: "work", input } },
    { role: "tool", id, text: output },
  ];
}
