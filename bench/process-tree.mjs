import { readdirSync, readFileSync } from "node:fs";

// Linux reports CPU time to user space at 100 ticks a second, whatever the kernel's own rate.
const TICK_MS = 10;

/** User and system time of a process, its threads and its descendants, ended ones included. */
export function cpuMs(pid) {
  return tree(pid).reduce((sum, { ticks }) => sum + ticks, 0) * TICK_MS;
}

/** Resident memory of a process and its descendants, in millions of bytes. */
export function residentMb(pid) {
  const kib = tree(pid).map((member) => Number(/VmRSS:\s*(\d+)/.exec(read(member.pid, "status"))?.[1] ?? 0));
  return (kib.reduce((sum, size) => sum + size, 0) * 1024) / 1e6;
}

/** The most resident memory that a process has had, in MiB. */
export const peakMb = (pid) => Number(/VmHWM:\s*(\d+)/.exec(read(pid, "status"))?.[1]) / 1024;

function tree(root) {
  const all = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(stat);
  const family = (member) => [member, ...all.filter(({ parent }) => parent === member.pid).flatMap(family)];
  return all.filter(({ pid }) => pid === root).flatMap(family);
}

function stat(pid) {
  const line = read(pid, "stat");
  // The command's name, in parentheses, may hold spaces. What follows it starts at field 3 of proc_pid_stat(5).
  const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
  const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
  return { pid: Number(pid), parent: Number(fields[1]), ticks };
}

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // The process ended after it was listed.
    return "";
  }
}
