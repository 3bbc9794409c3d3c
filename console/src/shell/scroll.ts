// The browser restores the scroll position before a page has loaded its data, when there is nothing to scroll yet.

/** By history entry. */
const positions = new Map<number, number>();
let entry = 0;
let restoring: ResizeObserver | undefined;

function stopRestoring(): void {
  restoring?.disconnect();
  restoring = undefined;
}

/** Scrolls to `top` as soon as the page is long enough. */
function restore(top: number): void {
  restoring = new ResizeObserver(() => {
    scrollTo(0, top);
    if (Math.abs(scrollY - top) < 1) stopRestoring();
  });
  // The page that is being left is still there until the next frame.
  requestAnimationFrame(() => restoring?.observe(document.body));
}

function arrive(): void {
  stopRestoring();
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  entry = history.state.entry;
  const top = positions.get(entry);
  if (top) restore(top);
  else positions.set(entry, scrollY);
}

/** Makes Back and Forward return to where the page was left. */
export function rememberScrolling(): void {
  history.scrollRestoration = "manual";
  arrive();
  addEventListener("hashchange", arrive);
  addEventListener("scroll", () => restoring || positions.set(entry, scrollY));
  for (const input of ["wheel", "touchstart", "keydown", "pointerdown"])
    addEventListener(input, stopRestoring, { passive: true });
}
