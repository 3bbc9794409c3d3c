import type { OnReadOpts, Socket } from "node:net";

/** The most that one read of a socket brings, which is also Node's own size. */
export const READ_BYTES = 65_536;

/**
 * A socket option with which connections read into one buffer, and copy out what came. Node would otherwise allocate a
 * whole buffer for each read, which adds a twentieth to the CPU of a stream whose deltas come one at a time.
 */
export const sharedReads = (): OnReadOpts => ({
  buffer: Buffer.allocUnsafeSlow(READ_BYTES),
  callback(this: Socket, length, buffer) {
    const chunk = Buffer.allocUnsafe(length);
    chunk.set(buffer.subarray(0, length));
    return this.push(chunk);
  },
});
