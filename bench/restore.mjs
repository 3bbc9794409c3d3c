// How restoring hidden rounds grows with the length of a history: `npm run build && node bench/restore.mjs`.
// Exits with 1 if it takes more than one query, or if a turn costs much more in a long history than in a short one.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { mintCallId } from "../dist/core/ids.js";
import { resultOf, said } from "../dist/core/transcript.js";
import { Memory } from "../dist/memory/memory.js";
import { ReplyKeys } from "../dist/memory/replies.js";
import { Store } from "../dist/store/store.js";
import { interleave, median } from "./samples.mjs";

const LENGTHS = [100, 1000, 10_000];
const REPEATS = 9;
const OWNER = "bench";

/** Quadratic growth would make this 100, over the two powers of ten above. */
const MAX_SLOWDOWN = 4;

const prose = (bytes, turn) => `Turn ${turn}. `.padEnd(bytes, "Some words to read. ");
const call = (name) => ({ kind: "call", id: mintCallId(), name, arguments: '{"path":"src/report.ts"}' });
const assistant = (...parts) => ({ role: "assistant", parts });
const answering = ({ id }, text) => ({ role: "user", parts: [resultOf(id, text)] });

/** Replies with a call, which are found by its id, alternate with replies of text, which are found by a hash. */
function exchange(turn) {
  if (turn % 2) return [said("assistant", prose(300, turn)), said("user", prose(200, turn))];
  const read = call("read");
  return [assistant(read), answering(read, prose(2000, turn))];
}

/** Every turn has a hidden consultation. Rows are written directly, since replaying each turn would be quadratic. */
async function storedHistory(store, turns) {
  const history = [said("user", "Begin."), ...Array.from({ length: turns }, (_, turn) => exchange(turn)).flat()];
  const rows = new ReplyKeys(history, JSON.stringify(["", ""])).spans.map(({ key, start }, turn) => {
    const consult = call("advisor");
    const thought = { kind: "reasoning", text: prose(500, turn) };
    const messages = [assistant(thought, consult), answering(consult, prose(1000, turn)), history[start]];
    return { id: `${OWNER}:${key}`, at: Date.now(), stamp: key, record: JSON.stringify({ messages }) };
  });
  await Promise.all(rows.map(store.grouped(insertAll)));
  return history;
}

async function insertAll(db, rows) {
  for (const row of rows) await db.insertInto("memories").values(row).execute();
}

/** Counts the queries that reach the database from now on. */
function countQueries(store) {
  const counter = { queries: 0 };
  const plugin = {
    transformQuery: ({ node }) => node,
    async transformResult({ result }) {
      counter.queries += 1;
      return result;
    },
  };
  const use = store.use.bind(store);
  store.use = (work) => use((db) => work(db.withPlugin(plugin)));
  return counter;
}

const folder = mkdtempSync(join(tmpdir(), "conferee-bench-"));
const store = Store.at(folder);
try {
  const memory = new Memory(store, { content: true, ms: 86_400_000, home: null }, 2 ** 28);
  const cases = [];
  for (const turns of LENGTHS) cases.push({ name: turns, history: await storedHistory(store, turns) });
  const counter = countQueries(store);
  const samples = await interleave(cases, REPEATS, async ({ name: turns, history }) => {
    counter.queries = 0;
    const start = performance.now();
    const { restored } = await memory.recall({ messages: history }, { owner: OWNER, providers: [], tracked: false });
    const ms = performance.now() - start;
    assert.equal(restored, turns);
    return { ms, queries: counter.queries };
  });
  const rows = LENGTHS.map((turns) => {
    const ms = median(samples[turns].map(({ ms }) => ms));
    const queries = Math.max(...samples[turns].map(({ queries }) => queries));
    return { turns, queries, ms: Number(ms.toFixed(1)), "µs a turn": Math.round((ms * 1000) / turns) };
  });
  console.log(`Median of ${REPEATS}, SQLite, Node ${process.versions.node}, ${cpus().length} x ${cpus()[0].model}`);
  console.table(rows);
  for (const row of rows) {
    assert.equal(row.queries, 1);
    assert.ok(row["µs a turn"] < rows[0]["µs a turn"] * MAX_SLOWDOWN, `${row.turns} turns take more than linear time`);
  }
} finally {
  await store.close();
  rmSync(folder, { recursive: true });
}
