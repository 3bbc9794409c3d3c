import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** The gateway's address in every example. */
export const ADDRESS = "http://127.0.0.1:4141";

const FENCE = /^```(\w*)\n(.*?)^```$/gms;

const pagesIn = (folder, recursive) =>
  readdirSync(join(ROOT, folder), { recursive })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

export const PAGES = [...pagesIn(".", false), ...pagesIn("docs", true), ...pagesIn("examples", true)];

const read = (page) => readFileSync(join(ROOT, page), "utf8");

export const proseOf = (page) => read(page).replace(FENCE, "");

/** Every code block in one of these languages, each with the block that comes next on its page. */
export const examplesIn = (...languages) =>
  PAGES.flatMap((page) => {
    const text = read(page);
    const blocks = [...text.matchAll(FENCE)].map(({ 1: language, 2: code, index }) => ({
      place: `${page}:${text.slice(0, index).split("\n").length}`,
      language,
      code,
    }));
    return blocks.map((block, index) => ({ ...block, next: blocks[index + 1] }));
  }).filter(({ language }) => languages.includes(language));

/** The source of a regular expression for output that the docs show, in which `…` stands for any text. */
export const patternOf = (shown) => shown.replace(/[^\w\s…]/g, "\\$&").replaceAll("…", "[^]*");
