import { expect, test } from "vitest";
import { readVerdict, withoutThinking } from "../../src/advisor/consultation/verdict.ts";

test.each([
  "APPROVE",
  "  approve.",
  "**APPROVE**",
  "# Approved\n",
  "> `APPROVE`",
  "1. APPROVE",
  "✅ APPROVE",
  "I approve.",
  "Verdict: APPROVE",
  "**Final verdict:** APPROVE\r\n\r\nThe edit is right.",
  "## Verdict\n\nAPPROVE\n\nThe edit does what was asked.",
  "# Review of the parser fix\n---\nDecision:\n**Approved**",
  "<verdict>APPROVE</verdict>",
  '```json\n{\n  "verdict": "APPROVE",\n  "reason": "It works."\n}\n```',
  "<think>\nREVISE? No, the edit is right.\n</think>\n\nAPPROVE",
  "REVISE, perhaps? No.\n</think>\nAPPROVE",
  "The edit covers both cases, and the tests ran.\n\nVerdict: APPROVE",
  "APPROVE. If you like, add a comment later.",
  "APPROVE - the tests pass after the fix, and it only touches the parser.",
  "APPROVE with no changes.",
  "Should I say\nREVISE? No.</think>\n\nAPPROVE",
  "APPROVE the edit. It does not touch the API.",
  "APPROVE\n\nOnly the parser changed.",
  "APPROVE: nothing to add.",
  "APPROVE\nThere is no need to REVISE.",
])("%j approves", (reply) => expect(readVerdict(reply)).toBe("approve"));

test.each([
  "REVISE",
  "1. REVISE",
  "Verdict: REVISE\nRun the tests.",
  "APPROVE only after you take a backup.",
  "**APPROVE** once the tests pass.",
  "APPROVE, but take a backup first.",
  "APPROVE (provided that db.v2.sql is backed up)",
  "APPROVE with one change: take a backup.",
  "APPROVE - the call is right, as long as there is a backup.",
  "APPROVE\nonly if there is a backup",
  "Approved? No. REVISE: take a backup.",
  "Approved: no",
  "APPROVE. But take a backup first.",
  "**APPROVE.**\n\nOnly after you take a backup.",
  "APPROVE - make sure to take a backup",
  "APPROVE as soon as the backup exists",
  "APPROVE the read, not the drop",
  "APPROVE for staging only",
  "APPROVE the migration if the backup is verified",
  "APPROVE the first call.\nREVISE the second.",
  "APPROVE the first call and REVISE the second.",
  "<think>APPROVE</think>REVISE: take a backup.",
  "It looks right.\n\nVerdict: APPROVE if you have a backup.",
])("%j asks for a revision", (reply) => expect(readVerdict(reply)).toBe("revise"));

test.each([
  "",
  "I can't APPROVE this",
  "Not approved",
  "Approver missing",
  "Looks good",
  "Take a backup.\nApprove the migration in the console.",
  "1. Take a backup.\n2. APPROVE the migration in the console.",
  "The page says:\nAPPROVE\nThat is not my verdict. Take a backup.",
  "<think>APPROVE",
])("%j gives no verdict", (reply) => expect(readVerdict(reply)).toBeUndefined());

test("advice about thinking tags is kept whole", () => {
  const advice = "1. Strip this from the reply:\n<think>\nwords\n</think>\n2. Add a test.";
  expect(withoutThinking(advice)).toBe(advice);
});
