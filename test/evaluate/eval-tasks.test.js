import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTaskFile } from "../../src/evaluate/tasks/task-file.ts";
import { scratchFolder } from "../support/gateway.js";

function read(name, text) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, text);
  return readTaskFile(path);
}

const contents = ({ tasks }) => tasks.map(({ id: _id, line: _line, ...content }) => content);

const TASKS = [
  { prompt: "Bond, James", equals: "007" },
  { prompt: 'Price of a "café"\nin euros', contains: "1.50" },
];
const CELL = '"Price of a ""café""\nin euros"';
const QUOTED = JSON.stringify(TASKS[1].prompt);
const YAML = `- prompt: Bond, James\n  equals: 007\n- prompt: ${QUOTED}\n  contains: 1.50\n`;

const SAVED = [
  ["commas", "t.csv", `prompt,equals,contains\n"Bond, James",007,\n${CELL},,1.50`],
  ["semicolons under a hint", "t.CSV", `sep=;\nprompt;equals;contains\nBond, James;007;\n${CELL};;1.50\n`],
  ["tabs and short rows", "t.tsv", `prompt\tequals\tcontains\nBond, James\t007\n${CELL}\t\t1.50\n`],
  [
    "a title and empty rows",
    "t.csv",
    `Our 5" set;;\n\n Prompt ;EQUALS;"Contains"\n;;\nBond, James;007;\n\n${CELL};;1.50\n;;`,
  ],
  ["a title that says prompt", "t.csv", `Prompt\nprompt;equals;contains\nBond, James;007;\n${CELL};;1.50\n`],
  ["spaces after commas", "t.csv", `prompt, equals, contains\n"Bond, James", 007, \n ${CELL} , , 1.50\n`],
  ["a delimiter after each row", "t.csv", `prompt,equals,contains\n"Bond, James",007,,\n${CELL},,1.50,\n`],
  ["a repeated header", "t.csv", `prompt;equals;contains\nBond, James;007;\nprompt;equals;contains\n${CELL};;1.50`],
  [
    "JSON lines",
    "t.jsonl",
    `{"Prompt":"Bond, James","equals":"007","regex":null}\n\n{"prompt":${QUOTED},"contains":1.50}\n`,
  ],
  ["JSON lines named .json", "t.json", TASKS.map((task) => JSON.stringify(task)).join("\n")],
  [
    "a Markdown table",
    "t.txt",
    `| prompt | equals | contains |\n|:---|---:| :-: |\n| Bond, James | 007 | |\n| ${CELL} | | 1.50 |`,
  ],
  ["JSON", "t.json", JSON.stringify({ tasks: TASKS }, null, "\t")],
  ["a YAML list", "t.yaml", YAML],
  ["YAML under tasks", "t.yml", `# Ours\ntasks:\n${YAML.replace("007", "007 # his number\n  #regex: x")}`],
  ["YAML documents", "t.yaml", `---\nprompt: Bond, James\nequals: 007\n---\nprompt: ${QUOTED}\ncontains: 1.50\n---\n`],
  ["a YAML merge", "t.yaml", `bond: &bond\n  equals: 007\ntasks:\n${YAML.replace("equals: 007", "<<: *bond")}`],
];

test.each(SAVED)("reads the same tasks from %s, with or without a BOM and CRLF", (_, name, text) => {
  expect(contents(read(name, text))).toEqual(TASKS);
  expect(contents(read(name, `\uFEFF${text.replaceAll("\n", "\r\n")}`))).toEqual(TASKS);
});

test.each(["0", "true", "no", "1e3", "0x1F", "12345678901234567890", "2027-01-31"])(
  "expects %s as it was written",
  (text) => {
    expect(read("t.yaml", `- prompt: Q\n  equals: ${text}`).tasks[0].equals).toBe(text);
  },
);

test("keeps quotes inside a bare cell", () => {
  expect(contents(read("t.csv", 'prompt,equals\nSay "hi",hi\n"""Yes"", or no",no'))).toEqual([
    { prompt: 'Say "hi"', equals: "hi" },
    { prompt: '"Yes", or no', equals: "no" },
  ]);
});

test.each([
  ["t.csv", "question,answer\nQ,A", /line 1: no header row has a prompt column/],
  ["t.csv", "prompt\nQ", /line 2: the task has no grader/],
  ["t.csv", 'Title\nprompt,equals\n"Q\nR",1\n\nA, B,2', /line 6: the row has 3 cells, and the header has 2/],
  ["t.csv", "prompt,equals,contains\nQ,1,\nA, B,2,", /line 3: the row has 4 cells/],
  ["t.csv", 'prompt,equals\nQ,1\n"R,2\nS,3', /line 3: a quote is not closed/],
  ["t.csv", 'prompt,equals\n"Q,1\n"R",2', /line 2: a quote is not closed/],
  ["t.csv", "prompt,equals,Equals\nQ,1,2", /line 1: two columns are named equals/],
  ["t.csv", "prompt,equals\n", /has no tasks/],
  ["t.csv", Buffer.from("prompt,equals\ncafé,1", "latin1"), /not UTF-8 text/],
  ["t.jsonl", '{"prompt":"Q","equals":"1"}\n\n{"prompt":"R",', /line 3: expected one whole JSON object/],
  ["t.jsonl", '\n{"prompt":"Q","contain":"1"}', /line 2: the task has no grader.*unknown fields: contain/],
  ["t.jsonl", '{"prompt":"Q","contains":""}', /line 1: the task has no grader/],
  ["t.jsonl", '{"equals":"1"}', /line 1: the task has no prompt/],
  ["t.jsonl", '{"prompt":"Q","regex":"("}', /line 1: regex: Invalid regular expression/],
  ["t.yaml", "- prompt: Q\n  equals: 1\n- prompt: R\n  regex: [a-z]", /line 3: regex must be text/],
  ["t.yaml", "- prompt: Q\n  equals: 1\n  equals: 2", /line 3: Map keys must be unique/],
  ["t.yaml", "- prompt: Q\n  command: ! grep x", /line 2: .*quotes/],
  ["t.yaml", "- prompt: Apply rule #5\n  equals: 1", /line 1: text with # needs quotes/],
  ["t.yaml", "- prompt: Q\n  regex: a\n  contains: #fff", /line 3: text with # needs quotes/],
  ["t.yaml", "- prompt: Q\n\tequals: 1", /line 2: .*not tabs/],
  ["t.yaml", "- prompt: Q\n  equals: *gone", /line 1: .*gone/],
  ["t.yaml", "- Just a question", /line 1: expected a task/],
  ["t.yaml", "", /has no tasks/],
  ["t.xlsx", "PK", /ends in one of/],
])("says what is wrong with %s holding %j", (name, text, message) => {
  expect(() => read(name, text)).toThrow(message);
});

test("warns of fields that it ignores, and of copies", () => {
  expect(read("t.csv", "prompt,equals,regexp\nQ,1,x\nQ,1,y").warnings).toEqual([
    "These fields are ignored: regexp.",
    expect.stringContaining("Line 3 is a copy of line 2"),
  ]);
});

test("warns of a regex between slashes, which are matched as text", () => {
  expect(read("t.csv", "prompt,regex\nQ,/^yes$/i\nR,/usr/bin\nS,a/b/").warnings).toEqual([
    expect.stringContaining("Line 2 has a regex between slashes"),
  ]);
});

test("a missing file is named in plain words", () => {
  expect(() => readTaskFile("missing.yaml")).toThrow(/task file .+missing\.yaml: no such file or directory\.$/);
});
