import { seededProse } from "../prose.mjs";
import { checkMarks, MARK, SCALES } from "./inputs.mjs";

const saying = (deltas) => ({ deltas, text: deltas.join("") });
const calling = (tool, deltas) => ({ tool, deltas, arguments: deltas.join("") });

/** The arguments of a call that writes a file, cut into about `count` pieces. */
const pieces = (count) =>
  JSON.stringify({
    content: seededProse(15)
      .source(count)
      .slice(0, count * 15),
  }).match(/.{1,16}/g);

export const SUMMARY = saying(seededProse(16).paragraph(50).split(/(?= )/, 50));
export const STEP = calling("work", ['{"path":"src/report.ts"}']);
export const longText = (scale) => saying(pieces(500 * scale));
export const longCall = (scale) => calling("work", pieces(500 * scale));

const NOTE = saying([seededProse(17).paragraph(6), MARK]);
const always = (reply) => () => ({ reply });

/** The mock's models for the wide run. */
export const wideModels = {
  counter(body) {
    checkMarks(body);
    return { reply: SUMMARY };
  },
  stepper: always(STEP),
  adviser: always(NOTE),
  /** Consults before its first step, and sums up a history that has marks to count. */
  pupil(body) {
    if (!body.includes("Marks: 0.")) return wideModels.counter(body);
    return { reply: body.includes(MARK) ? STEP : calling("advisor", ["{}"]) };
  },
  ...Object.fromEntries(
    SCALES.flatMap((scale) => [
      [`talker-${scale}`, always(longText(scale))],
      [`writer-${scale}`, always(longCall(scale))],
    ]),
  ),
};
