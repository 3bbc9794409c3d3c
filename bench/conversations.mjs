import { seededProse } from "./prose.mjs";

/**
 * A conversation, in no dialect, is `{ system?, tools?, messages }`. A message is `{ role, text }`; an assistant's may
 * have a `call: { id, name, input }`, a user's an `image` in base64, and a tool's has the `id` that it answers.
 */

/** Stands in each conversation's first user message. The client overwrites it with a new number for every turn. */
export const SERIAL_SLOT = "##########";

const OPENING = "Find out why the nightly export fails";
const CLOSING = "That was the last of the output";

export const greeting = { messages: [{ role: "user", text: `Ticket ${SERIAL_SLOT}. Say hello in a few words.` }] };

/** A coding agent's history, the same on every run. Each unit of `scale` is 40 tools, 100 steps and 400 KB. */
export function agentTranscript(scale = 1) {
  const prose = seededProse(1);
  const tools = prose.many(40 * scale, (index) => tool(prose, index));
  const system = prose.many(20 * scale, () => prose.paragraph(6)).join("\n\n");
  const task = { role: "user", text: `Ticket ${SERIAL_SLOT}. ${OPENING}. ${prose.paragraph(4)}` };
  const messages = [task, ...prose.many(100 * scale, (index) => step(prose, prose.pick(tools), index)).flat()];
  messages.at(-1).text += `\n${CLOSING}`;
  return { system, tools, messages };
}

/** Whether a request body holds an agent transcript from its start to its end, and most of its bulk. */
export function holdsTranscript(body) {
  return body.includes(OPENING) && body.includes(CLOSING) && body.length > 300_000;
}

/** The conversation as one text, as a client that consults an advisor by itself would quote it. */
export function quoted({ system, tools, messages }) {
  const blocks = messages.map(({ role, text, call }) => `[${role}]\n${text}${call ? `\n${JSON.stringify(call)}` : ""}`);
  return [`[system]\n${system}`, `[tools]\n${JSON.stringify(tools)}`, ...blocks].join("\n\n");
}

export function tool(prose, index) {
  const field = (type) => ({ type, description: prose.paragraph(1) });
  const properties = { path: field("string"), pattern: field("string"), limit: field("integer") };
  return {
    name: `${prose.verb()}_${prose.noun()}_${index}`,
    description: prose.paragraph(3 + prose.below(8)),
    schema: { type: "object", properties, required: ["path"] },
  };
}

function step(prose, { name }, index) {
  const id = `call_${prose.hex(24)}`;
  const input = { path: prose.path(), pattern: prose.name(), limit: prose.below(200) };
  // Kinds and lengths go round in cycles, not by chance, so that ten times the steps is ten times the bytes.
  const output = index % 4 === 0 ? prose.shell : prose.source;
  const lines = 4 + ((index * 7) % 20) * 4 + (index % 5);
  return [
    { role: "assistant", text: prose.paragraph(1 + prose.below(3)), call: { id, name, input } },
    { role: "tool", id, text: output(lines) },
  ];
}
