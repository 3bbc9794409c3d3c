import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf } from "../../core/fault.ts";

const GUNZIP_CHUNK = 256 * 1024;
/** The decoder gives all that a piece holds at once, which can be thousands of times its size. */
const ZSTD_PIECE = 4096;

/** A compressed log is cut short, or is not what its name says. */
export class DamagedLog extends Error {}

/** A file's bytes, decompressed as its name calls for. Damage throws zlib's error, or a `DamagedLog`. */
export function decompressed(file: string, raw: Readable): AsyncIterable<Buffer> {
  if (/\.gz$/i.test(file)) return pipeline(raw, createGunzip({ chunkSize: GUNZIP_CHUNK }), () => {});
  return /\.zst$/i.test(file) ? fromZstd(raw) : raw;
}

/** Codex compresses its older logs with Zstandard, which Node 20 lacks. */
async function* fromZstd(raw: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const { Decompress } = await import("fzstd");
  const blocks: Buffer[] = [];
  const decoder = new Decompress(({ buffer, byteOffset, length }) => {
    blocks.push(Buffer.from(buffer, byteOffset, length));
  });

  function* decode(piece: Uint8Array, isLast: boolean): Generator<Buffer> {
    try {
      decoder.push(piece, isLast);
    } catch (cause) {
      throw new DamagedLog(messageOf(cause), { cause });
    } finally {
      yield* blocks.splice(0);
    }
  }

  for await (const chunk of raw)
    for (let at = 0; at < chunk.length; at += ZSTD_PIECE) yield* decode(chunk.subarray(at, at + ZSTD_PIECE), false);
  yield* decode(new Uint8Array(), true);
}
