/** A stream that a producer pushes into, and that tells the producer when to wait. */
export type Channel<T> = {
  readonly readable: ReadableStream<T>;
  /** Returns a promise if the reader is behind. */
  push(value: T): Promise<void> | undefined;
  close(): void;
  fail(error: unknown): void;
};

const QUEUED = 16;

/** `onCancel` is called when the reader gives up; anything pushed after that is dropped. */
export function openChannel<T>(onCancel: () => void): Channel<T> {
  let controller: ReadableStreamDefaultController<T>;
  let over = false;
  let waiting: { readonly caughtUp: Promise<void>; resume(): void } | undefined;
  const resume = () => {
    waiting?.resume();
    waiting = undefined;
  };
  const finish = (last: () => void) => {
    if (!over) last();
    over = true;
    resume();
  };
  const source = {
    start(given: typeof controller) {
      controller = given;
    },
    pull: resume,
    cancel: () => finish(onCancel),
  };
  return {
    readable: new ReadableStream<T>(source, { highWaterMark: QUEUED }),
    push(value) {
      if (over) return undefined;
      controller.enqueue(value);
      if (Number(controller.desiredSize) > 0) return undefined;
      if (!waiting) {
        let wake = () => {};
        waiting = { caughtUp: new Promise((resolve) => (wake = resolve)), resume: () => wake() };
      }
      return waiting.caughtUp;
    },
    close: () => finish(() => controller.close()),
    fail: (error) => finish(() => controller.error(error)),
  };
}
