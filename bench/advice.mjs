// Times the advisor's brief and the ledger's queries. Build first, then: node bench/advice.mjs [brief] [redact] [ledger]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "kysely";
import { routeAdvisors } from "../dist/advisor/advisor.js";
import { buildBrief } from "../dist/advisor/brief/build-brief.js";
import { parseConfig } from "../dist/config/config.js";
import { resultOf, said } from "../dist/core/transcript.js";
import { Engine } from "../dist/engine/engine.js";
import { reportTurns, reportUsage } from "../dist/engine/reports.js";
import { GROUPINGS } from "../dist/ledger/sums/summary-query.js";
import { maskRequest } from "../dist/redact/mask-request.js";
import { redact } from "../dist/redact/redact.js";
import { MEASURES, TRIGGER_MEASURES } from "../dist/store/tables.js";
import { seededProse } from "./prose.mjs";
import { median } from "./samples.mjs";

/** Prints the median time and CPU time, which differ on a busy machine. */
async function time(name, repeats, work) {
  const [wall, cpu] = [[], []];
  for (let repeat = 0; repeat < repeats; repeat++) {
    const [began, used] = [performance.now(), process.cpuUsage()];
    await work();
    const { user, system } = process.cpuUsage(used);
    wall.push(performance.now() - began);
    cpu.push((user + system) / 1000);
  }
  const [elapsed, busy] = [wall, cpu].map((samples) => median(samples).toFixed(1).padStart(8));
  console.log(`${name.padEnd(52)}${elapsed} ms${busy} ms CPU`);
}

function transcriptOf(bytes) {
  const prose = seededProse(1);
  const transcript = [said("system", prose.paragraph(60)), said("user", prose.paragraph(4))];
  for (let size = 0; size < bytes; ) {
    const [id, words, output] = [`call_${size}`, prose.paragraph(2), prose.pick([prose.source, prose.shell])(60)];
    const call = { kind: "call", id, name: "read", arguments: JSON.stringify({ path: prose.path() }) };
    transcript.push({ role: "assistant", parts: [{ kind: "text", text: words }, call] });
    transcript.push({ role: "user", parts: [resultOf(id, output)] });
    size += words.length + call.arguments.length + output.length;
  }
  // As in a request, the strings come out of the JSON parser.
  return JSON.parse(JSON.stringify(transcript));
}

async function brief() {
  for (const kilobytes of [400, 4000]) {
    const input = { trigger: "executor", tools: [], transcript: transcriptOf(kilobytes * 1000) };
    for (const brief of ["focused", "full"]) {
      const [advisor] = routeAdvisors([{ brief, caching: { type: "ephemeral" } }], []);
      const build = () => buildBrief(advisor, input, { room: 200_000, redact });
      await time(`${brief} brief of ${kilobytes} KB, masked`, 41, () => maskRequest({ ...build(), tools: [] }, redact));
    }
  }
}

async function redactWorstCases() {
  for (const unit of [" -p", "mysql -p ", "key=", "token=", "password=", "://a:"]) {
    const text = unit.repeat(4e6 / unit.length);
    await time(`redact: 4 MB of ${JSON.stringify(unit)}`, 3, () => redact(text));
  }
}

const TURNS = 1_000_000;
const CONVERSATIONS = 100_000;
const YEAR_MS = 365 * 86_400_000;
const START = Date.parse("2026-01-01");

/** A year of turns from 20 keys on 5 routes with 2 models each, and sums of the size that those would leave. */
async function fill(db) {
  const record = JSON.stringify({ consultations: [], padding: "x".repeat(800) });
  const sums = (measures) => measures.map(() => "n * 7919 % 100000").join();
  const day = (perDay) => `date('2026-01-01', '+' || (n / ${perDay}) || ' days')`;
  const insert = (table, columns, count, values) =>
    sql
      .raw(`with recursive numbers(n) as (select 0 union all select n + 1 from numbers where n + 1 < ${count})
        insert into ${table} (${columns}) select ${values} from numbers`)
      .execute(db);
  await insert(
    "keys",
    "id, hash, settings, at, window_at, window_count",
    20,
    `'key_' || n, n, '{"name":"n' || n || '"}', 0, 0, 0`,
  );
  await insert(
    "turns",
    "id, at, owner, conversation, route, model, status, consultations, record",
    TURNS,
    `printf('turn_%029d', n), ${START} + n * ${YEAR_MS / TURNS}, 'key_' || (n / 10 % 20), 'conv_' || (n / 10),
      'route_' || (n / 10 % 5), 'model_' || (n % 10), 'ok', 0, '${record}'`,
  );
  const daily = `${day(200)}, 'key_' || (n / 10 % 20), 'route_' || (n % 5), 'model_' || (n % 10)`;
  await insert("daily_usage", `day, owner, route, model, ${MEASURES}`, 365 * 200, `${daily}, ${sums(MEASURES)}`);
  await insert(
    "trigger_usage",
    `day, owner, route, model, trigger, ${TRIGGER_MEASURES}`,
    365 * 200,
    `${daily}, 'trigger_' || (n % 4), ${sums(TRIGGER_MEASURES)}`,
  );
  for (const table of ["conversation_usage", "conversation_route_usage"])
    await insert(
      table,
      `conversation, owner, route, at, ${MEASURES}`,
      CONVERSATIONS,
      `'conv_' || n, 'key_' || (n % 20), 'route_' || (n % 5), ${START} + n * ${YEAR_MS / CONVERSATIONS}, ${sums(MEASURES)}`,
    );
}

/** A filter that matches nothing is the worst case, since it can't stop early. */
const CONVERSATION_FILTERS = [
  "",
  "route=route_1",
  "key=n3",
  "key=none",
  "route=route_1&key=none",
  "since=2026-12-31",
  "offset=50000",
];
const SUMMARIES = [
  ...[...GROUPINGS, "key,day", "day&key=n3"].flatMap((by) => [`by=${by}`, `by=${by}&since=2026-10-01`]),
  ...["recent", "cost"].flatMap((sort) =>
    CONVERSATION_FILTERS.map((filter) => `by=conversation&sort=${sort}&${filter}`),
  ),
];
const FILTERS = [
  ...["", "route=route_1", "conversation=conv_7", "conversation=conv_7&key=n7", "since=2027-06-01", "until=2026-01-02"],
  ...["route=none", "model=none", "key=n3", "key=none", "status=aborted", "consulted=true", "fallback=true"],
  ...["id", "before"].map((name) => `${name}=turn_${"500".padStart(29, "0")}`),
];

async function ledger() {
  const folder = mkdtempSync(join(tmpdir(), "conferee-bench-"));
  const engine = new Engine(parseConfig({ data_dir: folder }), { env: {} });
  const parsed = (query) => Object.fromEntries(new URLSearchParams(query));
  try {
    await engine.store.use(fill);
    for (const query of SUMMARIES) await time(`usage?${query}`, 3, () => reportUsage(engine, parsed(query)));
    for (const query of FILTERS) await time(`turns?${query}`, 3, () => reportTurns(engine, parsed(query)));
    await time("keys", 3, () => engine.keys.list());
  } finally {
    await engine.close();
    rmSync(folder, { recursive: true });
  }
}

const wanted = process.argv.slice(2);
for (const [name, run] of Object.entries({ brief, redact: redactWorstCases, ledger })) {
  if (!wanted.length || wanted.includes(name)) await run();
}
