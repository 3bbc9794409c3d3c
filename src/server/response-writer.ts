import type { ServerResponse } from "node:http";
import type { ResponseWriter } from "../api/exchange.ts";

/** A client that reads nothing for `patienceMs` is cut off, so that it can't hold an upstream open for ever. */
export function responseWriterFor(
  response: ServerResponse,
  patienceMs: number,
  onStatus: (status: number) => void,
): ResponseWriter {
  let behind: Promise<void> | undefined;
  let hasLagged = false;

  const caughtUp = () =>
    new Promise<void>((resolve) => {
      const timer = setTimeout(() => {
        response.destroy();
        // A response that is queued behind another on its connection never hears that it closed.
        done();
      }, patienceMs);
      const done = () => {
        clearTimeout(timer);
        response.off("drain", done).off("close", done);
        behind = undefined;
        resolve();
      };
      response.on("drain", done).on("close", done);
    });

  function write(text: string) {
    if (response.destroyed || response.write(text)) return undefined;
    hasLagged = true;
    behind ??= caughtUp();
    return behind;
  }

  function end(text: string) {
    write(text);
    // Node takes the connection of an ended response for idle, and a drain would close it with text still unsent.
    if (hasLagged) response.write("", () => response.end());
    else response.end();
  }

  return {
    send(status, headers, body) {
      onStatus(status);
      response.writeHead(status, { "content-length": Buffer.byteLength(body), ...headers });
      end(body);
    },
    open: (headers) => void response.writeHead(200, headers),
    write,
    end,
  };
}
