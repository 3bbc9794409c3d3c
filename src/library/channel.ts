import { Fault } from "../core/fault.ts";

/** A stream that a producer pushes into, and that tells the producer when to wait. */
export type Channel<T> = {
  readonly readable: ReadableStream<T>;
  /** Returns a promise if the reader is behind. */
  push(value: T): Promise<void> | undefined;
  close(): void;
  fail(error: unknown): void;
};

const QUEUED = 16;

/**
 * `onLeave` is called when the reader cancels, or stays behind for `patienceMs` and is cut off, so that an abandoned
 * stream can't hold an upstream open for ever. Anything pushed after that is dropped.
 */
export function openChannel<T>(onLeave: () => void, patienceMs: number): Channel<T> {
  let controller: ReadableStreamDefaultController<T>;
  let over = false;
  let caughtUp: Promise<void> | undefined;
  let resume = () => {};
  const finish = (last: () => void) => {
    if (!over) last();
    over = true;
    resume();
  };
  const cutOff = () =>
    finish(() => {
      onLeave();
      controller.error(new Fault("aborted", "The stream was not read within timeouts.idle_s."));
    });
  const waitForReader = () =>
    new Promise<void>((resolve) => {
      const timer = setTimeout(cutOff, patienceMs).unref();
      resume = () => {
        clearTimeout(timer);
        caughtUp = undefined;
        resolve();
      };
    });
  const source = {
    start(given: typeof controller) {
      controller = given;
    },
    pull: () => resume(),
    cancel: () => finish(onLeave),
  };
  return {
    readable: new ReadableStream<T>(source, { highWaterMark: QUEUED }),
    push(value) {
      if (over) return undefined;
      controller.enqueue(value);
      if (Number(controller.desiredSize) <= 0) caughtUp ??= waitForReader();
      return caughtUp;
    },
    close: () => finish(() => controller.close()),
    fail: (error) => finish(() => controller.error(error)),
  };
}
