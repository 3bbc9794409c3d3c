import { expect, test } from "vitest";
import { maskedFrom, maskedHead } from "../../src/redact/mask-ends.ts";
import { redact } from "../../src/redact/redact.ts";

// No other text here has a Q, so any Q that is shown is a piece of the secret.
const secret = (length) => "QqQ1".repeat(length / 4);
const armour = (edge) => `-----${edge} PRIVATE KEY-----`;
const FILLER = "some words\n".repeat(600);

test.each([
  ["a token", ["ghp", secret(36)].join("_")],
  ["a named password", `db_password=${secret(12)}`],
  ["a password in an address", `https://app:${secret(1600)}@db.example`],
  ["a value under its name", `- name: DB_PASSWORD\n  value: ${secret(12)}`],
  ["a token longer than the margin", `AWS_SESSION_TOKEN=${secret(9000)}`],
  ["a key longer than the margin", `${armour("BEGIN")}\n${`${secret(64)}\n`.repeat(150)}${armour("END")}`],
  ["a long value under its name", `- name: DB_PASSWORD\n  value: ${secret(3000)}`],
])("no cut through %s shows a piece of it", (_, holder) => {
  const text = `${FILLER}${holder}\n${FILLER}`;
  for (let into = 0; into <= holder.length; into += Math.ceil(holder.length / 150)) {
    const cut = FILLER.length + into;
    expect(maskedHead(text, cut, redact)).not.toContain("Q");
    expect(maskedFrom(text, cut, 200, redact)).not.toContain("Q");
    expect(maskedFrom(text, cut, text.length, redact)).toMatch(/^[^Q]*some words\n$/);
  }
});

test.each([
  ["CSV", "user,password,region\n", `deploy,${secret(12)},europe\n`],
  ["a table", "+----+----+\n| user | password |\n+----+----+\n", `| deploy | ${secret(12)} |\n`],
])("the end of %s is masked by the names at its start", (_, head, row) => {
  const text = head + row.repeat(500);
  for (const start of [2000, 2700, 3700, text.length - 300]) {
    const shown = maskedFrom(text, start, 300, redact);
    expect(shown).toContain("deploy");
    expect(shown).not.toContain("Q");
  }
});

test("masks only what is kept and a margin", () => {
  let read = 0;
  const counting = (text) => {
    read += text.length;
    return redact(text);
  };
  const text = "token=".repeat(1e6);
  maskedHead(text, 1000, counting);
  maskedFrom(text, text.length - 1000, 1000, counting);
  expect(read).toBeLessThan(12_000);
});

test("a text without secrets is cut exactly", () => {
  expect(maskedHead(FILLER, 14, redact) + maskedFrom(FILLER, 14, 3000, redact)).toBe(FILLER.slice(0, 3014));
});
