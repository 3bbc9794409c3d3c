// Sends mixed turns through a real gateway on SQLite while its provider, its clients and its process fail. Needs Linux.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { cpuMs, peakMb, residentMb } from "../process-tree.mjs";
import { CAP_MB, homeFor, startGateway } from "./gateway.mjs";
import { startProvider } from "./provider.mjs";
import { largeTurn, play, turnNumbered } from "./turns.mjs";

const CLIENTS = 64;
/** The kills come early, which leaves one long life in which a leak would show. */
const KILLS_AT = [0.05, 0.1, 0.15, 0.2, 0.25];
/** Bursts of large requests, which end before memory is first compared. */
const BURSTS_AT = [0.27, 0.3, 0.33, 0.36];
const BURST = 16;
const MAX_GROWTH_MB = 30;
/** In a shorter run the heap is still finding its size. */
const TURNS_TO_JUDGE_MEMORY = 50_000;
const EXPECTED = ["answered", "refused", "left", "killed"];

const total = Number(parseArgs({ options: { turns: { type: "string", default: "100000" } } }).values.turns);
if (!Number.isInteger(total) || total < 100) abandon("--turns: expected a whole number, at least 100");

function abandon(why) {
  console.error(why);
  process.exit(1);
}

const home = homeFor(await startProvider());
let living = startGateway(home);
const adminToken = await living.then(() => readFileSync(join(home, "data", "admin-token"), "utf8").trim());

async function admin(path, body) {
  const headers = { authorization: `Bearer ${adminToken}` };
  const request = { path: `/admin${path}`, method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
  return (await (await living).http.request(request)).body.json();
}

const keys = [
  await admin("/keys", { name: "plain" }),
  await admin("/keys", { name: "limited", budget_usd: 1e6, rpm: 1e9 }),
];
const outcomes = new Map();
const answered = new Set();
const memory = [];
const problems = [];
let [sent, advised, injected] = [0, 0, 0];

function checkLog() {
  const lines = readFileSync(join(home, "output.log"), "utf8").split("\n");
  const errors = lines.filter((line) => /^\{"level":[56]0|Warning:/.test(line));
  if (errors.length) problems.push(`The gateway logged ${errors.length} errors of its own, such as ${errors[0]}`);
}

async function killAndRestart(gateway) {
  gateway.killed = true;
  process.kill(gateway.pid, "SIGKILL");
  await gateway.wait();
  checkLog();
  return startGateway(home);
}

async function client() {
  while (sent < total) {
    const number = sent++;
    if (KILLS_AT.some((share) => number === Math.round(share * total))) living = living.then(killAndRestart);
    const gateway = await living;
    if (!gateway.killed && !gateway.isRunning()) abandon(`The gateway crashed:\n${gateway.lastOutput()}`);
    if (number % Math.round(total / 100) === 0) memory.push(residentMb(gateway.pid));
    if (number % 10_000 === 0) console.error(`${number} turns, ${Math.round(memory.at(-1))} MB`);
    const bursts = BURSTS_AT.some((share) => number === Math.round(share * total));
    const large = bursts ? Array.from({ length: BURST }, (_, index) => largeTurn(number + index)) : [];
    await Promise.all([turnNumbered(number), ...large].map((turn) => take(turn, gateway, keys[number % 4 ? 0 : 1])));
  }
}

async function take(turn, gateway, { key }) {
  const result = await play(turn, gateway.http, { authorization: `Bearer ${key}` });
  const outcome = result.outcome === "broken" && gateway.killed ? "killed" : result.outcome;
  advised += Number(turn.advised === true);
  injected += Number(turn.fate !== "fine");
  const label = turn.isLarge ? `large and ${outcome}` : outcome;
  outcomes.set(label, (outcomes.get(label) ?? 0) + 1);
  if (outcome === "answered") answered.add(result.id);
  if (!EXPECTED.includes(outcome))
    problems.push(`${label}: ${turn.api.path} ${turn.body.slice(0, 400)}\n${result.text?.slice(-400)}`);
}

async function missingFromLedger() {
  const missing = new Set(answered);
  for (let before = ""; before !== undefined; ) {
    const { data } = await admin(`/turns?status=ok&limit=1000&before=${before}`);
    for (const { id } of data) missing.delete(id);
    before = data.at(-1)?.id;
  }
  return missing.size;
}

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

const began = performance.now();
await Promise.all(Array.from({ length: CLIENTS }, client));
const seconds = Math.round((performance.now() - began) / 1000);
const gateway = await living;
const cpuPerTurn = cpuMs(gateway.pid) / (total * (1 - KILLS_AT.at(-1)));
const missing = await missingFromLedger();
const [early, late] = [median(memory.slice(45, 60)), median(memory.slice(-15))];
const peak = Math.round(peakMb(gateway.pid));
const status = await gateway.stop();
checkLog();

if (missing) problems.push(`${missing} answered turns are not in the ledger.`);
if (total >= TURNS_TO_JUDGE_MEMORY && late - early > MAX_GROWTH_MB) problems.push(`Memory grew by ${late - early} MB.`);
if (peak >= CAP_MB) problems.push(`Memory reached ${peak} MiB, past the cap of ${CAP_MB}.`);
if (status !== 0) problems.push(`After SIGTERM the gateway's exit status was ${status}.`);

console.log(`${total} turns in ${seconds} s from ${CLIENTS} clients: ${advised} advised, ${injected} with a fault, ${KILLS_AT.length} kills
Outcomes: ${[...outcomes].map(([outcome, count]) => `${count} ${outcome}`).join(", ")}
Answered turns missing from the ledger: ${missing}
Resident memory: ${early} MB midway, ${late} MB at the end, ${peak} MiB at most
Gateway CPU: ${cpuPerTurn.toFixed(2)} ms a turn`);
if (problems.length) abandon(`\nFailed, with ${problems.length} problems:\n${problems.slice(0, 10).join("\n")}`);
process.exit(0);
