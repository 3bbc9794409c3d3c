import assert from "node:assert/strict";
import { test } from "node:test";
import { fromLine, toLine } from "./csv-line.mjs";

test("quotes only what needs it", () => {
  assert.equal(toLine(["a", "b,c", 'say "hi"', "x\ny", ""]), 'a,"b,c","say ""hi""","x\ny",');
});

test("reads back what it wrote", () => {
  for (const cells of [[""], ["", ""], ['"'], ['",', ',"'], ["a\r\nb", " c "]])
    assert.deepEqual(fromLine(toLine(cells)), cells);
});

test("refuses an open quote", () => assert.throws(() => fromLine('a,"b""'), SyntaxError));
