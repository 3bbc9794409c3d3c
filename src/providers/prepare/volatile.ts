import { withoutVolatileLine } from "../../clients/transcript/notes.ts";
import { isText, type Message } from "../../core/transcript.ts";

/** The messages without an agent's opening line that changes with every request, and so would defeat a prompt cache. */
export function withoutVolatileOpening(messages: readonly Message[]): readonly Message[] {
  const [first] = messages;
  const opening = first?.role === "system" ? first.parts[0] : undefined;
  if (!first || !opening || !isText(opening)) return messages;
  const rest = withoutVolatileLine(opening.text);
  if (rest === opening.text) return messages;
  const kept = rest.trim() ? [{ ...opening, text: rest.trimStart(), wire: undefined }] : [];
  return messages.with(0, { ...first, parts: [...kept, ...first.parts.slice(1)] });
}
