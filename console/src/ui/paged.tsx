import { type MouseEvent, type ReactNode, useRef } from "react";
import { useAddress } from "../shell/address.ts";
import { Empty } from "./layout.tsx";

export const PAGE_SIZE = 50;

type PagedProps = {
  label: string;
  /** The addresses of other pages, by the text of their links. */
  links: Record<string, string | false | undefined>;
  children: ReactNode;
};

/** A list and the links to its other pages. Following one puts the focus at the top of the list. */
export function Paged({ label, links, children }: PagedProps) {
  const list = useRef<HTMLElement>(null);
  function toTop({ ctrlKey, metaKey, shiftKey }: MouseEvent) {
    if (ctrlKey || metaKey || shiftKey) return;
    list.current?.focus({ preventScroll: true });
    // Any sooner, and the page that is being left would be remembered as scrolled to its top.
    addEventListener("hashchange", () => scrollTo(0, 0), { once: true });
  }
  const offered = Object.entries(links).filter(([, href]) => href);
  return (
    <section ref={list} className="stack wide paged" aria-label={label} tabIndex={-1}>
      {children}
      {offered.length > 0 && (
        <nav className="row" aria-label="Pages">
          {offered.map(([text, href]) => (
            <a key={text} className="button" href={href as string} onClick={toTop}>
              {text}
            </a>
          ))}
        </nav>
      )}
    </section>
  );
}

/** For an empty page that is not the first, as an old link or pruning can leave. */
export function PastTheEnd({ of }: { of: string }) {
  return (
    <Empty icon="turns" title={`No more ${of}`}>
      <a href={useAddress().hrefWith({})}>Go to the first page</a>
    </Empty>
  );
}
