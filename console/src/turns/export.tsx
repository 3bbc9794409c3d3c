import { useAction } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import { admin } from "../api/session.ts";
import { Problem } from "../ui/layout.tsx";
import { useTurnFilter } from "./turn-list.tsx";

const FORMATS = { csv: "CSV", jsonl: "JSON lines" };

/** A plain link could not carry the session, so the file is fetched first. */
async function download(path: string, name: string): Promise<void> {
  const response = await admin(path, { streamed: true });
  const file = await response.blob().catch(() => {
    throw new Error("The export broke off, so nothing was saved.");
  });
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}

/** Saves every turn that the filters match, and not only this page of them. */
export function ExportButtons() {
  const filter = useTurnFilter();
  const { act, busy, error } = useAction();
  const save = (format: string) =>
    act(() => download(withQuery("turns/export", { ...filter, format }), `turns.${format}`));
  return (
    <>
      {Object.entries(FORMATS).map(([format, name]) => (
        <button key={format} type="button" className="button" aria-disabled={busy} onClick={() => save(format)}>
          Export {name}
        </button>
      ))}
      <Problem>{error}</Problem>
    </>
  );
}
