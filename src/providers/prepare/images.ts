import { filetypemime } from "magic-bytes.js";
import { type Media, type Message, type Part, text } from "../../core/transcript.ts";

/** Enough base64 for the signature of any image format. */
const SIGNATURE_LENGTH = 48;

/** The image under the type that its bytes show. Clients go by a file's name, and Anthropic refuses a wrong type. */
export function withTrueType(image: Media): Media {
  if (!("base64" in image.source)) return image;
  const { mediaType, base64 } = image.source;
  const types = filetypemime(Buffer.from(base64.slice(0, SIGNATURE_LENGTH), "base64"));
  const shown = types.find((type) => /^image\/(png|jpeg|gif|webp)$/.test(type));
  return !shown || shown === mediaType ? image : { ...image, source: { mediaType: shown, base64 }, wire: undefined };
}

const countIn = (parts: readonly Part[]): number =>
  parts.reduce(
    (sum, part) => sum + (part.kind === "result" ? countIn(part.content) : Number(part.kind === "image")),
    0,
  );

export const countImages = (messages: readonly Message[]): number =>
  messages.reduce((sum, { parts }) => sum + countIn(parts), 0);

/** Puts a note in the place of each image before the latest `most`. */
export function withLatestImages(messages: Message[], most: number | undefined, drop: (what: string) => void) {
  let excess = most === undefined ? 0 : countImages(messages) - most;
  if (excess <= 0) return messages;
  drop("image");
  const thinned = (part: Part): Part => {
    if (part.kind === "result") return { ...part, content: part.content.map(thinned) };
    if (part.kind !== "image" || excess === 0) return part;
    excess -= 1;
    return { ...text("[An earlier image was here. This model takes only the latest.]"), cache: part.cache };
  };
  return messages.map((message) =>
    excess && countIn(message.parts) ? { ...message, parts: message.parts.map(thinned) } : message,
  );
}
