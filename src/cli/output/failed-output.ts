import { reasonOf } from "../../core/system-error.ts";

/** `console.log` ignores a write that fails, so an export to a full disk would pass for a whole one. */
export function failIfOutputIsLost(): void {
  let hasFailed = false;
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // EPIPE means that a reader such as `head` has had enough.
    if (hasFailed || error.code === "EPIPE") return;
    hasFailed = true;
    console.error(`conferee: Can't write the output: ${reasonOf(error)}.`);
    process.once("exit", () => {
      process.exitCode ||= 1;
    });
  });
}
