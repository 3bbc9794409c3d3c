// Runs inside opencode, which folds reasoning away. It shows the advice that came as reasoning in a toast.
import { lastBulletinIn } from "../display.ts";

type Toast = { title?: string; message: string; variant: "info"; duration: number };
type Host = { client: { tui: { showToast(options: { body: Toast }): Promise<unknown> } } };
type Part = { type: string; text?: string; time?: { end?: number } };

const [MOST_ADVICE, SHOWN_MS] = [600, 10_000];

export const adviceToasts = async ({ client }: Host) => ({
  async event({ event }: { event: { type: string; properties: { part?: Part } } }) {
    const { part } = event.properties;
    if (event.type !== "message.part.updated" || part?.type !== "reasoning" || !part.time?.end) return;
    const bulletin = lastBulletinIn(part.text ?? "");
    if (!bulletin) return;
    const { headline, advice } = bulletin;
    const text = advice ? { title: headline, message: advice.slice(0, MOST_ADVICE) } : { message: headline };
    await client.tui.showToast({ body: { ...text, variant: "info", duration: SHOWN_MS } });
  },
});
