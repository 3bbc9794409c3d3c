import { stringifyExact } from "../../../src/core/exact-json.ts";

// Everything that a model or a tool wrote is shown through these, as text and never as markup.

/** Whatever has no ink, or passes for a space. */
const INVISIBLE = /((?:(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/gu;
/** What can hide or reorder prose. Joiners and variation selectors stay, since emoji and many scripts need them. */
const MISLEADING = /((?:(?![\t\r\n])[\p{Cc}\p{Bidi_Control}\u200b\u{e0000}-\u{e007f}])+)/gu;

/** As JSON escapes them, so that escaped JSON still means the same. */
const escaped = (text: string) =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

const marked = (text: string, pattern: RegExp) =>
  text.split(pattern).map((piece, index) => (index % 2 ? <mark key={index}>{escaped(piece)}</mark> : piece));

const indented = (value: unknown) => stringifyExact(value, 2);

export const editableJson = (value: unknown): string => indented(value).replace(INVISIBLE, escaped);

/** A name, with nothing hidden. */
export const Exact = ({ children }: { children: string }) => <code>{marked(children, INVISIBLE)}</code>;

/** A value in full: never cut, folded or scrolled. */
export const Json = ({ value }: { value: unknown }) => (
  <pre className="exact">{marked(indented(value), INVISIBLE)}</pre>
);

export const Prose = ({ children }: { children: string }) => (
  <span className="prose" dir="auto">
    {marked(children, MISLEADING)}
  </span>
);

/** A model's or a key's name. It wraps after a slash or an at sign, and elsewhere only if a part is too long. */
export const WrappingName = ({ children }: { children: string }) =>
  children.split(/(?<=[/@])/).map((part, index) => (
    <span key={index} className={part.length > 12 ? "breakable" : undefined}>
      {part}
      <wbr />
    </span>
  ));

/** Nothing, unless there are items. */
export const Points = ({ title, items }: { title: string; items?: readonly string[] | null }) =>
  Boolean(items?.length) && (
    <div>
      <h3>{title}</h3>
      <ul>
        {[...new Set(items)].map((item) => (
          <li key={item}>
            <Prose>{item}</Prose>
          </li>
        ))}
      </ul>
    </div>
  );
