const WORDS = `account buffer cache client config cursor entry event field filter handler header index invoice item key
  ledger limit message offset order owner parser password path payload query queue record region request result retry
  route schema secret session socket state status stream task tenant timeout token user value version window worker`;
const VERBS = "build check close create decode fetch find flush load merge open parse read render resolve save update";
const GLUE = "the a of to and when before after that is not with from each should because so then but";

const [nouns, verbs, glue] = [WORDS, VERBS, GLUE].map((list) => list.split(/\s+/));

/** Makes text like a coding agent's: English, source with quotes and escapes, hashes, and a little non-ASCII. */
export function seededProse(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (list) => list[below(list.length)];
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const capital = (word) => word[0].toUpperCase() + word.slice(1);

  const noun = () => pick(nouns);
  const verb = () => pick(verbs);
  const name = () => verb() + capital(noun());
  const path = () => `src/${noun()}/${verb()}-${noun()}.ts`;
  const hex = (length) => many(length, () => below(16).toString(16)).join("");
  const sentence = () => `${capital(many(6 + below(12), () => pick(pick([nouns, verbs, glue, glue]))).join(" "))}.`;
  const paragraph = (sentences) => many(sentences, sentence).join(" ");

  const sourceLines = [
    () => `import { ${name()}, ${name()} } from "../${path()}";`,
    () => `export async function ${name()}(${noun()}: ${capital(noun())}, ${noun()} = ${below(500)}) {`,
    () => `  const ${noun()} = await ${name()}(${noun()}.${noun()}, { ${noun()}: "${noun()}" });`,
    () => `  if (!${noun()}?.${noun()}) throw new Error("cannot ${verb()} \\"${noun()}\\"\\n");`,
    () => `  return ${noun()}s.filter((${noun()}) => /^\\w+-\\d{${1 + below(8)}}$/.test(${noun()}));`,
    () => `  // ${sentence()}`,
    () => "}",
  ];
  const shellLines = [
    () => ` ${pick(["✓", "✓", "×"])} ${path()} > ${verb()}s the ${noun()} (${below(900)} ms)`,
    () => `    at ${name()} (${path()}:${below(400)}:${below(80)})`,
    () => `${hex(40)} ${sentence()}`,
    () => JSON.stringify({ level: "info", url: `https://example.com/${noun()}s/${hex(12)}`, [noun()]: below(1e6) }),
  ];
  const source = (lines) => many(lines, (index) => `${index + 1}\t${pick(sourceLines)()}`).join("\n");
  const shell = (lines) => many(lines, () => pick(shellLines)()).join("\n");

  return { below, pick, many, noun, verb, name, path, hex, paragraph, source, shell };
}
