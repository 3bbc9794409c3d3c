import { expect } from "vitest";

export const DIALECTS = ["messages", "chat", "responses"];
export const UPSTREAMS = [...DIALECTS, "gemini"];
export const PATHS = { messages: "/v1/messages", chat: "/v1/chat/completions", responses: "/v1/responses" };
export const ADVICE = "1. Add the index first.";

/** Every combination of the axes' values, for `test.each`. */
export const combinations = (axes) =>
  Object.entries(axes).reduce(
    (rows, [axis, values]) => rows.flatMap((row) => values.map((value) => ({ ...row, [axis]: value }))),
    [{}],
  );

export const EVERY_PATH = combinations({ api: DIALECTS, up: UPSTREAMS, stream: [false, true] });

export const advisor = (parameters, type = "conferee:advisor") => ({ type, parameters });
export const nativeAdvisor = (model, fields) => ({ type: "advisor_20260301", name: "advisor", model, ...fields });

/** The smallest request that an API takes. */
export const bodyFor = (api, fields, content = "Make the report faster.") =>
  api === "responses"
    ? { input: content, ...fields }
    : { max_tokens: 2000, messages: [{ role: "user", content }], ...fields };

export const advisorsIn = (seen) => seen.tools.filter((name) => name.includes("advisor"));

/** A call to the first advisor that was offered. */
export const ask = (seen, input = { prompt: "Where do I start?" }) => ({ call: advisorsIn(seen)[0], input });

/** `small` consults once if it can, then answers. `big` advises. */
export const usualModels = {
  small: (seen) =>
    advisorsIn(seen).length && !seen.results.length && !seen.has(ADVICE)
      ? { parts: ["Asking.", ask(seen)], usage: { input: 100, output: 10 } }
      : { parts: ["Answer."], usage: { input: 150, output: 20 } },
  big: () => ({ parts: [ADVICE], usage: { input: 1000, output: 200 } }),
};

/** Caches and signed thinking need each prompt to begin with the one before. */
export function expectEachToExtendTheLast(requests) {
  expect(requests.length).toBeGreaterThan(1);
  requests.slice(1).forEach((seen, index) => {
    const last = requests[index];
    expect(seen.tools).toEqual(last.tools);
    expect(seen.parts.slice(0, last.parts.length)).toEqual(last.parts);
  });
}

/** The JSON of each event in a stream's text. */
export const eventsIn = (text) => (text.match(/(?<=^data: )\{.*/gm) ?? []).map((data) => JSON.parse(data));
